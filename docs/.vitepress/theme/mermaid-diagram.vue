<script setup lang="ts">
import { useData } from 'vitepress'
import { onMounted, ref, useId, watch } from 'vue'

const { source } = defineProps<{ source: string }>()
const { isDark } = useData()
const id = useId()
const svg = ref('')
let drawings = 0

async function draw(): Promise<void> {
  const { default: mermaid } = await import('mermaid')
  // A large diagram keeps its size and scrolls, because its labels would be too small to read if it shrank.
  mermaid.initialize({ startOnLoad: false, theme: isDark.value ? 'dark' : 'default', state: { useMaxWidth: false } })
  svg.value = (await mermaid.render(`diagram-${id}-${++drawings}`, source)).svg
}

onMounted(draw)
watch(isDark, draw)
</script>

<template>
  <figure v-if="svg" class="diagram" tabindex="0" v-html="svg" />
  <pre v-else class="diagram">{{ source }}</pre>
</template>

<style scoped>
.diagram {
  margin: 16px 0;
  overflow-x: auto;
  border: 1px solid var(--vp-c-divider);
  border-radius: 8px;
}

.diagram :deep(p) {
  line-height: inherit;
}
</style>
