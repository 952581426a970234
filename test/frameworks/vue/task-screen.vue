<script setup lang="ts">
import { toRef } from 'vue'
import type { Props } from '../model.js'
import { useClient, useOutbox, useRow, useRows, useSyncStatus } from './bindings.js'
import Item from './task-item.vue'
import Pages from './task-pages.vue'

const props = defineProps<Omit<Props, 'client'>>()
const client = useClient()
const rows = useRows('tasks', () => ({ where: props.where, orderBy: { title: 'asc' } }))
const row = useRow('tasks', toRef(props, 'selected'))
const outbox = useOutbox()
const status = useSyncStatus()
</script>

<template>
  <p id="state">{{ rows.error?.code ?? rows.status }}</p>
  <ul>
    <Item v-for="item in rows.data" :key="item.key" :row="item" :label="label" />
  </ul>
  <p id="row">{{ row.data ? `${row.data.data.title} ${row.data.sync.status}` : row.status }}</p>
  <p id="outbox">{{ outbox.data?.map(({ kind }) => kind).join() }}</p>
  <p id="pending">{{ status.data?.counts.pending }}</p>
  <button type="button" id="add" @click="client?.collections.tasks.create({ title: 'Added', done: false })">Add</button>
  <Pages v-if="pageSize !== undefined" :page-size="pageSize" />
</template>
