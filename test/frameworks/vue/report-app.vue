<script setup lang="ts">
import type { Props } from '../report-model.js'
import { provideClient } from './report-bindings.js'
import Screen from './report-screen.vue'

const props = defineProps<Props>()
provideClient(() => props.client)
</script>

<template>
  <Screen :search="search" :min-cost="minCost" />
</template>
