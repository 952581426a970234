import { createBindings } from 'holdfast/react'
import type { DemoClient } from './client.js'

export const { ClientProvider, useClient, useRows, usePager, useProblems, useSyncStatus } = createBindings<DemoClient>()
