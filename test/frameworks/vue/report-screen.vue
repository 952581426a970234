<script setup lang="ts">
import { computed } from 'vue'
import { describeFinding, describeTotal, type Props } from '../report-model.js'
import { useAggregate, useCount, useRows } from './report-bindings.js'

const props = defineProps<Omit<Props, 'client'>>()
const rows = useRows('findings', () => ({ search: props.search, orderBy: { text: 'asc' }, include: { siteId: true } }))
const count = useCount(
  'findings',
  computed(() => ({ search: props.search })),
)
const totals = useAggregate('findings', () => ({
  where: { cost: { gte: props.minCost } },
  groupBy: ['siteId.name'],
  sum: ['cost'],
}))
</script>

<template>
  <p>{{ rows.error?.code ?? rows.data?.map(describeFinding).join() ?? rows.status }}</p>
  <p>{{ count.error?.code ?? count.data ?? count.status }}</p>
  <p>{{ totals.error?.code ?? totals.data?.map(describeTotal).join() ?? totals.status }}</p>
</template>
