<script setup lang="ts">
import { usePager } from './bindings.js'

const props = defineProps<{ pageSize: number }>()
const pager = usePager('tasks', () => ({ pageSize: props.pageSize }))
</script>

<template>
  <button type="button" id="pager" @click="pager.append()">
    {{ pager.error?.code ?? pager.data?.rows.map(({ data }) => data.title).join() }}
  </button>
</template>
