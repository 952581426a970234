<script setup lang="ts">
import type { Props } from '../model.js'
import { provideClient } from './bindings.js'
import Screen from './task-screen.vue'

const props = defineProps<Props>()
provideClient(() => props.client)
</script>

<template>
  <Screen :where="where" :selected="selected" :outbox-query="outboxQuery" :page-size="pageSize" :label="label" />
</template>
