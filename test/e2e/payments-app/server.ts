import { gunzipSync } from 'node:zlib'
import { getRequestListener } from '@hono/node-server'
import { idempotency, sqliteStore } from 'holdfast/server'
import { serve } from '../../caching/serve.js'
import { type Match, startFaultProxy } from '../../support/fault-proxy.js'

export const isPayment: Match = ({ method }) => method === 'POST'

/** Every account's list claims this date, so a browser that asks "modified since?" for the wrong account hears "no". */
const LAST_MODIFIED = 'Wed, 01 Jan 2020 00:00:00 GMT'

/** How the server behaves. A test may change it at any time. */
interface Habits {
  contentType: string
  /** A payment stays in flight until this resolves. */
  working?: Promise<unknown>
}

/**
 * A payments API on `holdfast/server`, behind a fault proxy. Its bearer token is the account's name. It also serves the
 * app at `appUrl`, so the page shares its origin and its connections, and each server gives the page empty storage.
 */
export async function startPaymentsServer(appUrl: string) {
  const store = await sqliteStore(':memory:')
  await store.transaction((tx) => tx.query('CREATE TABLE payments (id INTEGER PRIMARY KEY, account TEXT, memo TEXT)'))
  const once = idempotency({ store })
  const habits: Habits = { contentType: 'application/json' }

  const json = (value: unknown, status: number, headers?: Record<string, string>): Response =>
    new Response(JSON.stringify(value), { status, headers: { 'Content-Type': habits.contentType, ...headers } })

  const paymentsOf = (account: string) =>
    store.transaction((tx) =>
      tx.query<{ memo: string }>('SELECT id, memo FROM payments WHERE account = $1 ORDER BY id', [account]),
    )

  function pay(request: Request, account: string): Promise<Response> {
    return once(request, account, async (tx) => {
      const bytes = Buffer.from(await request.arrayBuffer())
      const { memo } = JSON.parse(String(request.headers.has('Content-Encoding') ? gunzipSync(bytes) : bytes))
      await habits.working
      const sql = 'INSERT INTO payments (account, memo) VALUES ($1, $2) RETURNING id, memo'
      return json((await tx.query(sql, [account, memo]))[0], 201)
    })
  }

  async function answer(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url)
    if (!pathname.startsWith('/api/')) {
      const file = await fetch(new URL(pathname, appUrl))
      return new Response(file.body, { headers: { 'Content-Type': file.headers.get('Content-Type')! } })
    }
    const account = request.headers.get('Authorization')?.replace('Bearer ', '') ?? ''
    if (request.method === 'POST') return pay(request, account)
    if (request.headers.get('If-Modified-Since') === LAST_MODIFIED) return new Response(null, { status: 304 })
    return json(await paymentsOf(account), 200, { 'Last-Modified': LAST_MODIFIED })
  }

  // The adapter's stand-in for a Request cannot be copied by the real constructor, as `once` does.
  const listener = getRequestListener((request) => answer(new Request(request.url, request)), {
    overrideGlobalObjects: false,
  })
  const server = await serve((request, response) => void listener(request, response))
  const proxy = await startFaultProxy(server.url)

  return {
    proxy,
    habits,
    memos: async (account = 'ada') => (await paymentsOf(account)).map(({ memo }) => memo),
    /** The payment requests that have reached the proxy. */
    posts: () => proxy.requests.filter(({ method }) => method === 'POST'),
    async stop() {
      await proxy.stop()
      await server.close()
      await store.close()
    },
  }
}
