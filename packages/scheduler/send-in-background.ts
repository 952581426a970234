import { HoldfastError } from 'holdfast'
import { RequestQueue, SYNC_TAG } from './request-queue.js'
import { sendQueuedRequests, type WorkerAuth } from './send-queued-requests.js'
import type { RequestLimits } from './send-request.js'

/** The options of `sendInBackground`. */
export interface BackgroundSendOptions extends WorkerAuth {
  /**
   * The timeout for one request, including the response body. A page that opens during a request waits up to this long
   * before it sends. Default 30,000.
   */
  timeoutMs?: number
  /** The size limit of a response. A larger one is not stored, and the next page repeats the request. Default 2 MiB. */
  responseBytes?: number
}

interface SyncEvent extends Event {
  tag: string
  waitUntil(work: Promise<unknown>): void
}

/** The service worker's side of `backgroundSync`. Call it once, at the top level of the worker's script. */
export function sendInBackground(options: BackgroundSendOptions = {}): void {
  const { headers, whoami, timeoutMs = 30_000, responseBytes = 2 * 2 ** 20 } = options
  for (const [name, given] of Object.entries({ headers, whoami }))
    if (given !== undefined && typeof given !== 'function') throw invalid(name, 'a function')
  for (const [name, limit] of Object.entries({ timeoutMs, responseBytes }))
    if (!Number.isSafeInteger(limit) || limit < 1) throw invalid(name, 'a whole number, 1 or more')

  addEventListener('sync', (event) => {
    const sync = event as SyncEvent
    if (sync.tag === SYNC_TAG) sync.waitUntil(sendAll({ headers, whoami, timeoutMs, responseBytes }))
  })
}

/**
 * Sends the queues of all accounts. A failure in one does not interrupt the others. If any fails, this rejects, which
 * makes the browser fire the `sync` event again later.
 */
async function sendAll(options: WorkerAuth & RequestLimits): Promise<void> {
  const results = await Promise.allSettled(
    (await RequestQueue.list()).map((queue) => sendQueuedRequests(queue, options)),
  )
  const failed = results.find((result) => result.status === 'rejected')
  if (failed) throw failed.reason
}

function invalid(option: string, expected: string): HoldfastError {
  return new HoldfastError('invalid-config', `sendInBackground: \`${option}\` must be ${expected}.`)
}
