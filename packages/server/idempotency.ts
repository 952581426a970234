import { readAnswer, toResponse } from './answer.js'
import { type Attempt, readAttempt } from './attempt.js'
import { ServerError } from './errors.js'
import { findKey, type KeyRecord, saveKey, sweepKeys } from './keys-table.js'
import { problem } from './problem.js'
import type { Store, Transaction } from './store.js'

/** The settings of `idempotency`. */
export interface IdempotencyOptions {
  store: Store
  /** Answer 400 to a write without a key. Default false: it runs, in a transaction, and is not deduplicated. */
  required?: boolean
  /** At least as long as any client goes on retrying under one key. Default 24 hours. */
  keptForMs?: number
  /** Default 1 MiB. A longer request gets 413. */
  maxRequestBytes?: number
  /** Default 8 MiB. A longer response rolls back and throws 'limit-exceeded'. */
  maxResponseBytes?: number
  /** The clock, in whole milliseconds. Default `Date.now`. */
  now?: () => number
}

type Handler = (tx: Transaction) => Response | Promise<Response>

/**
 * Runs `handler` at most once for the request's Idempotency-Key within `account`. What it writes through `tx`
 * commits together with the key and the response. A throw, or a status of 400 or more, commits nothing.
 */
export type Once = (request: Request, account: string, handler: Handler) => Promise<Response>

const MIB = 1024 * 1024
const DAY_MS = 24 * 60 * 60 * 1000
const SWEEP_EVERY_MS = 60 * 1000

/** Makes writes safe to retry, for any handler that takes a `Request` and returns a `Response`. */
export function idempotency(options: IdempotencyOptions): Once {
  const { store, required = false, now = Date.now } = options
  const { keptForMs = DAY_MS, maxRequestBytes = MIB, maxResponseBytes = 8 * MIB } = options
  requirePositive({ keptForMs, maxRequestBytes, maxResponseBytes })

  // Lets a repeat be answered without queueing for the connection that the first request holds.
  const running = new Set<string>()
  let sweptAt = Number.NEGATIVE_INFINITY

  async function sweepIfDue(): Promise<void> {
    if (Math.abs(now() - sweptAt) < SWEEP_EVERY_MS) return
    sweptAt = now()
    await store.transaction((tx) => sweepKeys(tx, now()))
  }

  async function runKeyed(tx: Transaction, { id, fingerprint }: Attempt, handler: Handler): Promise<Response> {
    // Lock first: whoever gets the lock then sees all that its last holder committed.
    const locked = await tx.tryLock(`holdfast:key:${id}`)
    const record = await findKey(tx, id, now())
    if (record) return replay(record, fingerprint)
    if (!locked) return inProgress()

    running.add(id)
    try {
      const answer = await readAnswer(await accepted(handler, tx), maxResponseBytes)
      await saveKey(tx, id, { fingerprint, answer }, { now: now(), keptForMs })
      return toResponse(answer)
    } finally {
      running.delete(id)
    }
  }

  return async (request, account, handler) => {
    const attempt = await readAttempt(request, account, { required, maxRequestBytes })
    if (attempt && !('fingerprint' in attempt)) return attempt
    if (attempt && running.has(attempt.id)) return inProgress()
    await sweepIfDue()
    try {
      return await store.transaction((tx) => (attempt ? runKeyed(tx, attempt, handler) : accepted(handler, tx)))
    } catch (error) {
      if (error instanceof Refusal) return error.response
      throw error
    }
  }
}

/** Carries an error response out of a transaction, which rolls back on the way. */
class Refusal {
  readonly response: Response

  constructor(response: Response) {
    this.response = response
  }
}

async function accepted(handler: Handler, tx: Transaction): Promise<Response> {
  const response = await handler(tx)
  if (response.status >= 400) throw new Refusal(response)
  return response
}

function replay({ fingerprint, answer }: KeyRecord, asked: string): Response {
  if (asked !== fingerprint) {
    return problem(422, 'idempotency-key-reused', 'This key belongs to another request. Give each request its own key.')
  }
  const response = toResponse(answer)
  response.headers.set('Idempotent-Replayed', 'true')
  return response
}

function inProgress(): Response {
  return problem(409, 'idempotency-key-in-use', 'The first request with this key is still running. Retry shortly.')
}

function requirePositive(settings: Record<string, number>): void {
  for (const [name, value] of Object.entries(settings)) {
    if (Number.isSafeInteger(value) && value > 0) continue
    throw new ServerError('invalid-config', `${name} must be a positive whole number, not ${value}.`)
  }
}
