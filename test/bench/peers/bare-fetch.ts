import pLimit from 'p-limit'
import type { Api } from '../page/api.js'
import { type IdentifiedTask, identified } from '../tasks.js'
import type { Trial } from '../workload.js'
import { BATCH_SIZE, CONCURRENCY, type SendingOutbox } from './peer.js'

/** Sends the tasks as fast as the connections allow. */
export function sendAll(api: Api, tasks: IdentifiedTask[], isBatched: boolean): Promise<unknown> {
  const slots = pLimit(CONCURRENCY)
  if (!isBatched) return Promise.all(tasks.map((task) => slots(() => api.create(task))))
  const batches = Array.from({ length: Math.ceil(tasks.length / BATCH_SIZE) }, (_, index) =>
    tasks.slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE),
  )
  return Promise.all(batches.map((batch) => slots(() => api.createAll(batch))))
}

/** The ceiling for a drain: the requests alone, from memory, with nothing stored. */
export async function openOutbox({ api }: Trial, isBatched = false): Promise<SendingOutbox> {
  const queue: IdentifiedTask[] = []
  return {
    write: async (task) => queue.push(identified(task)),
    queued: async () => queue.length,
    drain: () => sendAll(api, queue.splice(0), isBatched),
  }
}
