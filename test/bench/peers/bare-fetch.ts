import pLimit from 'p-limit'
import { type IdentifiedTask, identified } from '../tasks.js'
import type { Trial } from '../workload.js'
import { BATCH_SIZE, CONCURRENCY, type SendingOutbox } from './peer.js'

/** The ceiling for a drain: the requests alone, from memory, with nothing stored. */
export async function openOutbox({ api }: Trial, isBatched = false): Promise<SendingOutbox> {
  const queue: IdentifiedTask[] = []
  return {
    write: async (task) => queue.push(identified(task)),
    queued: async () => queue.length,
    drain() {
      const groups: IdentifiedTask[][] = []
      while (queue.length > 0) groups.push(queue.splice(0, isBatched ? BATCH_SIZE : 1))
      const send = (group: IdentifiedTask[]) => (isBatched ? api.createAll(group) : api.create(group[0]!))
      const slots = pLimit(CONCURRENCY)
      return Promise.all(groups.map((group) => slots(send, group)))
    },
  }
}
