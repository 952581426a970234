import { Hono } from 'hono'
import { streamSSE } from 'hono/streaming'
import { concatMap, filter, fromEvent, lastValueFrom, merge, startWith, takeUntil } from 'rxjs'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { AccountParam, readUrl } from '../input.js'
import { hangUp } from '../switchboard.js'

/**
 * Server-sent events whose data is the name of a collection to pull. EventSource cannot send a bearer token, and
 * a ring holds nothing else, so none is asked for.
 */
export function doorbellRoutes({ doorbell, switchboard }: Services): Hono<Env> {
  return new Hono<Env>().get('/:account', async (c) => {
    const { account } = await readUrl(c, AccountParam)
    if (switchboard.get(account).offline) return hangUp(c)

    const rings = doorbell.heardBy(account).pipe(
      // Whatever rang while the client was away is lost, so connecting rings for everything.
      startWith('tasks', 'tags', 'photos', 'messages'),
      filter(() => !switchboard.get(account).dropRings),
    )
    const ended = merge(fromEvent(c.env.outgoing, 'close'), switchboard.whenOffline(account))
    return streamSSE(c, async (stream) => {
      const sent = rings.pipe(
        concatMap((data) => stream.writeSSE({ data, retry: 1000 })),
        takeUntil(ended),
      )
      await lastValueFrom(sent, { defaultValue: undefined })
    })
  })
}
