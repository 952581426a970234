import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { serve } from '@hono/node-server'
import { Hono } from 'hono'
import { cors } from 'hono/cors'

const NEWS = Array.from({ length: 1200 }, (_, id) => ({ id, body: `${id} `.repeat(600) }))

/** The diary's API. It deduplicates by idempotency key alone, so a write that is sent under a second key shows twice. */
export async function serveDiaryApi() {
  const state = { isDown: false, hasNews: true, likes: 0, repeats: 0, damaged: [] as string[] }
  const notes: { id: number; text: string; scan: string }[] = []
  const answers = new Map<string | undefined, object>()
  function applyOnce(key: string | undefined, apply: () => object): object {
    if (answers.has(key)) state.repeats++
    else answers.set(key, apply())
    return answers.get(key)!
  }

  const app = new Hono()
    .use(cors({ maxAge: 3600 }))
    .use(async (c, next) => {
      if (state.isDown) return c.json({}, 429)
      await next()
      // A kill in this time loses the answer to a write that has been applied.
      await sleep(Math.random() * 20)
    })
    .post('/notes', async (c) => {
      const form = await c.req.formData()
      const [text, scan] = [String(form.get('text')), await (form.get('scan') as Blob).text()]
      if (scan === '' || scan.replaceAll(text, '') !== '') state.damaged.push(text)
      const add = (id = notes.length + 1) => notes[notes.push({ id, text, scan: `/scans/${id}` }) - 1]!
      return c.json(applyOnce(c.req.header('idempotency-key'), add), 201)
    })
    .get('/notes', (c) => c.json(notes))
    .get('/notes/:id', (c) => c.json(notes[Number(c.req.param('id')) - 1]))
    .post('/counters/1/like', (c) =>
      c.json(applyOnce(c.req.header('idempotency-key'), () => ({ id: 1, likes: ++state.likes }))),
    )
    .get('/counters', (c) => c.json([{ id: 1, likes: state.likes }]))
    .get('/counters/1', (c) => c.json({ id: 1, likes: state.likes }))
    .get('/news', (c) => c.json(state.hasNews ? NEWS : []))
    .get('/news/:id', (c) => (state.hasNews ? c.json(NEWS[Number(c.req.param('id'))]) : c.json({}, 404)))
    // A kill cuts uploads short.
    .onError((_, c) => c.json({}, 500))

  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }) as Server
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    state,
    texts: () => notes.map(({ text }) => text).sort(),
    news: () => (state.hasNews ? NEWS.length : 0),
    stop: () => server.close().closeAllConnections(),
  }
}
