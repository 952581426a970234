import { Schema } from 'holdfast/schema'
import { problem } from 'holdfast/server'
import { Hono } from 'hono'
import { Message } from '../../model.js'
import { authenticate } from '../authenticate.js'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { Cursor, FeedQuery, ID, Limit, readBody, readUrl, requireKnownCursor } from '../input.js'
import { addMessage, findMessage, lastSequence, messagesBetween } from '../tables/messages.js'
import { writesTo } from '../write.js'

const HistoryQuery = Schema.Struct({ before: Schema.optional(Cursor), limit: Limit })

export function messageRoutes(services: Services): Hono<Env> {
  const { store } = services
  const write = writesTo('messages', services)
  const app = new Hono<Env>().use(authenticate(services))

  // A chat opens at its newest page and pages backwards. Within a page the oldest message comes first.
  app.get('/', async (c) => {
    const { before = Number.POSITIVE_INFINITY, limit } = await readUrl(c, HistoryQuery)
    return store.transaction(async (tx) => {
      const last = Math.min(before - 1, await lastSequence(tx))
      const first = last - limit + 1
      return c.json({ items: await messagesBetween(tx, first, last), previous: first > 1 ? String(first) : null })
    })
  })

  // Without a cursor the feed starts at the newest page too: older history is loaded only when someone scrolls.
  app.get('/changes', async (c) => {
    const { cursor, limit } = await readUrl(c, FeedQuery)
    return store.transaction(async (tx) => {
      const newest = await lastSequence(tx)
      const after = cursor ?? newest - limit
      requireKnownCursor(after, newest)
      const last = Math.min(after + limit, newest)
      return c.json({ items: await messagesBetween(tx, after + 1, last), cursor: String(last), more: last < newest })
    })
  })

  app.get(`/${ID}`, async (c) => {
    const message = await store.transaction((tx) => findMessage(tx, c.req.param('id')))
    return message ? c.json(message) : problem(404, 'not-found', 'There is no such message.')
  })

  app.post('/', (c) =>
    write(c, async (tx) => {
      const { text } = await readBody(c, Message.pick('text'))
      return Response.json(await addMessage(tx, c.var.account, text), { status: 201 })
    }),
  )

  return app
}
