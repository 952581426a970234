<script setup lang="ts">
import { toRef } from 'vue'
import { describeProblem, type Props } from '../model.js'
import { useClient, useOutbox, useProblems, useRow, useRows, useSyncStatus } from './bindings.js'
import Item from './task-item.vue'
import Pages from './task-pages.vue'

const props = defineProps<Omit<Props, 'client'>>()
const client = useClient()
const rows = useRows('tasks', () => ({ where: props.where, orderBy: { title: 'asc' } }))
const row = useRow('tasks', toRef(props, 'selected'))
const outbox = useOutbox(() => props.outboxQuery)
const problems = useProblems(toRef(props, 'outboxQuery'))
const status = useSyncStatus()
</script>

<template>
  <p id="state">{{ rows.error?.code ?? (rows.provisional ? 'provisional' : rows.status) }}</p>
  <ul>
    <Item v-for="item in rows.data" :key="item.key" :row="item" :label="label" />
  </ul>
  <p id="row">{{ row.data ? `${row.data.data.title} ${row.data.sync.status}` : row.status }}</p>
  <p id="outbox">{{ outbox.data?.map(({ kind }) => kind).join() }}</p>
  <p id="pending">{{ status.data?.counts.pending }}</p>
  <button type="button" id="add" @click="client?.collections.tasks.create({ title: 'Added', done: false })">Add</button>
  <button type="button" id="tick" @click="row.data && client?.collections.tasks.update(row.data, { done: true })">
    Tick
  </button>
  <p id="problems">{{ problems.error?.code ?? problems.status }}</p>
  <button
    v-for="problem in problems.data"
    :key="problem.key"
    type="button"
    class="problem"
    @click="client?.outbox.settle(problem, 'mine')"
  >
    {{ describeProblem(problem) }}
  </button>
  <Pages v-if="pageSize !== undefined" :page-size="pageSize" />
</template>
