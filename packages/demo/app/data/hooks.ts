import { createBindings } from 'holdfast/react'
import type { DemoClient } from './client.js'

export const {
  ClientProvider,
  useClient,
  useRows,
  useAggregate,
  useFileUrl,
  usePager,
  useOutbox,
  useProblems,
  useSyncStatus,
} = createBindings<DemoClient>()
