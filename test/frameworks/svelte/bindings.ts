import { createBindings } from 'holdfast/svelte'
import type { TaskClient } from '../model.js'

export const { provideClient, useClient, useRows, useRow, usePager, useOutbox, useProblems, useSyncStatus } =
  createBindings<TaskClient | undefined>()
