import { idempotency, problem, type Transaction } from 'holdfast/server'
import type { Context } from 'hono'
import type { Services } from './context.js'
import type { CollectionName } from './doorbell.js'
import type { Env } from './env.js'
import { hangUpMidAnswer } from './switchboard.js'

type Write = (c: Context<Env>, handler: (tx: Transaction) => Promise<Response>) => Promise<Response>

/** How every write to a collection runs: once for its idempotency key, and followed by a ring. */
export function writesTo(
  collection: CollectionName,
  { store, doorbell, switchboard }: Services,
  maxRequestBytes?: number,
): Write {
  const once = idempotency({ store, maxRequestBytes })

  return async (c, handler) => {
    const { account } = c.var
    const response = await once(c.req.raw, account, (tx) =>
      // Inside `once`, so that the repeat of a write that has happened is replayed and never rejected.
      switchboard.take(account, 'rejectNextWrite')
        ? problem(422, 'rejected', 'The server refused this change, because "reject the next write" was on.')
        : handler(tx),
    )
    if (!response.ok) return response
    doorbell.ring(collection, account)
    return switchboard.take(account, 'loseNextResponse') ? hangUpMidAnswer(c) : response
  }
}
