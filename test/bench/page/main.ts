import type { Sample } from '../workload.js'
import { workloads } from '../workloads/index.js'
import { Api } from './api.js'

/** Which step of which case to run. */
export interface Cue {
  workload: string
  name: string
  step: 'prepare' | 'run'
  database: string
  apiUrl: string
}

/** What the harness does for the page. */
export interface Host {
  startTiming(): Promise<void>
  stopTiming(): Promise<void>
  heapMegabytes(): Promise<number>
  startWatchingMemory(): Promise<void>
  /** Resolves to the largest rise since the start, in megabytes. */
  stopWatchingMemory(): Promise<number>
}

declare global {
  interface Window extends Host {
    play(cue: Cue): Promise<Sample>
  }
}

async function time(work: () => Promise<unknown>): Promise<number> {
  await window.startTiming()
  const startedAt = performance.now()
  await work()
  const ms = performance.now() - startedAt
  await window.stopTiming()
  return ms
}

async function addedMegabytes(work: () => Promise<unknown>): Promise<number> {
  await window.startWatchingMemory()
  await work()
  return window.stopWatchingMemory()
}

window.play = ({ workload, name, step, database, apiUrl }) => {
  const chosen = workloads[workload]!.cases.find((each) => each.name === name)!
  return chosen[step]!({ database, api: new Api(apiUrl), time, addedMegabytes, heapMegabytes: window.heapMegabytes })
}
