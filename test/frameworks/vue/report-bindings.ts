import { createBindings } from 'holdfast/vue'
import type { FindingClient } from '../report-model.js'

export const { provideClient, useRows, useCount, useAggregate } = createBindings<FindingClient>()
