import { createBindings } from 'holdfast/react'
import type { DemoClient } from './client.js'

export const { ClientProvider, useClient, useRows, useAggregate, usePager, useProblems, useSyncStatus } =
  createBindings<DemoClient>()
