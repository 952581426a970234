import { createBindings } from 'holdfast/react'
import type { TaskClient } from '../model.js'

export const { ClientProvider, useClient, useRows, useRow, usePager, useOutbox, useProblems, useSyncStatus } =
  createBindings<TaskClient | undefined>()
