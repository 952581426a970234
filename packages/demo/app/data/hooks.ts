import { createBindings } from 'holdfast/react'
import type { DemoClient } from './client.js'

export const { ClientProvider, useClient, useRows, usePager, useOutbox, useSyncStatus } = createBindings<DemoClient>()
