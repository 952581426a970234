import { HoldfastError } from 'holdfast'
import type { Bounds } from './attempt.js'
import { Depot, SYNC_TAG } from './depot.js'
import { makeRound, type WorkerAuth } from './round.js'

/** What `sendInBackground` takes. */
export interface BackgroundSendOptions extends WorkerAuth {
  /** For a whole request, its body included. A page that opens meanwhile waits as long to send. Default 30,000. */
  timeoutMs?: number
  /** A larger answer is not stored, and the next page repeats the request. Default 2 MiB. */
  responseBytes?: number
}

interface SyncEvent extends Event {
  tag: string
  waitUntil(work: Promise<unknown>): void
}

/** The service worker's half of `backgroundSync`. Call it once, at the top level of the worker's script. */
export function sendInBackground(options: BackgroundSendOptions = {}): void {
  const { headers, whoami, timeoutMs = 30_000, responseBytes = 2 * 2 ** 20 } = options
  for (const [name, given] of Object.entries({ headers, whoami }))
    if (given !== undefined && typeof given !== 'function') throw invalid(name, 'a function')
  for (const [name, bound] of Object.entries({ timeoutMs, responseBytes }))
    if (!Number.isSafeInteger(bound) || bound < 1) throw invalid(name, 'a whole number, 1 or more')

  addEventListener('sync', (event) => {
    const sync = event as SyncEvent
    if (sync.tag === SYNC_TAG) sync.waitUntil(sendAll({ headers, whoami, timeoutMs, responseBytes }))
  })
}

/** Rejecting makes the browser fire the event again later. One account's failure does not cut another's round short. */
async function sendAll(options: WorkerAuth & Bounds): Promise<void> {
  const rounds = await Promise.allSettled((await Depot.list()).map((depot) => makeRound(depot, options)))
  const failed = rounds.find((round) => round.status === 'rejected')
  if (failed) throw failed.reason
}

function invalid(option: string, expected: string): HoldfastError {
  return new HoldfastError('invalid-config', `sendInBackground: \`${option}\` must be ${expected}.`)
}
