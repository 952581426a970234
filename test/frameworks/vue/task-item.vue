<script setup lang="ts">
import type { Row } from 'holdfast'
import type { Props, Task } from '../model.js'

defineProps<{ row: Row<Task>; label: Props['label'] }>()
</script>

<template>
  <li>{{ label(row) }}</li>
</template>
