<script setup lang="ts">
import { ref } from 'vue'
import { forVue } from './bindings.js'

const client = forVue.useClient()
const rows = forVue.useRows('tasks')
const title = ref('')

function add(): void {
  void client.value.collections.tasks.create({ title: title.value })
  title.value = ''
}
</script>

<template>
  <form class="row" @submit.prevent="add">
    <input v-model="title" aria-label="New task in Vue" required />
    <button type="submit">Add</button>
  </form>
  <ul class="rows" aria-label="Tasks in Vue">
    <li v-for="{ key, data, sync } in rows.data" :key="key">{{ data.title }} <small>({{ sync.status }})</small></li>
  </ul>
</template>
