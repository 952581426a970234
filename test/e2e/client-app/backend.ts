import { once } from 'node:events'
import { createServer, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { startApi } from '../../../packages/demo/api/index.js'
import type { Session, Task } from '../../../packages/demo/model.js'
import { type Match, startFaultProxy } from '../../support/fault-proxy.js'

export const isWrite: Match = ({ method, path }) => path.includes('/tasks') && !['GET', 'OPTIONS'].includes(method)

/** The example API on an origin of its own, behind a fault proxy. The tests' own calls go past the proxy. */
export async function startBackend() {
  const api = await startApi({ database: ':memory:' })
  const cors = await startCorsGateway(api.origin)
  const proxy = await startFaultProxy(cors.url)
  const sessions = new Map<string, Promise<Session>>()

  async function signIn(account: string): Promise<Session> {
    const headers = { 'Content-Type': 'application/json' }
    return (await fetch(`${api.url}/sessions`, { method: 'POST', headers, body: JSON.stringify({ account }) })).json()
  }

  async function tasks(account = 'ada'): Promise<Task[]> {
    const headers = { Authorization: `Bearer ${(await signIn(account)).accessToken}` }
    const found: Task[] = []
    for (let path: string | undefined = '/api/tasks?limit=200'; path; ) {
      const response: Response = await fetch(api.origin + path, { headers })
      found.push(...(await response.json()))
      path = response.headers.get('link')?.match(/<(.+)>/)?.[1]
    }
    return found
  }

  return {
    proxy,
    hideETag: cors.hideETag,
    omitCacheControl: cors.omitCacheControl,
    /** What a client of this account starts with. */
    async setup(account = 'ada') {
      if (!sessions.has(account)) sessions.set(account, signIn(account))
      return { account, baseUrl: `${proxy.url}/api`, session: await sessions.get(account)! }
    },
    tasks,
    titles: async (account?: string) => (await tasks(account)).map(({ title }) => title).sort(),
    /** The writes that have reached the proxy. */
    writes: () => proxy.requests.filter((logged) => isWrite({ ...logged, body: '' })),
    expireToken: () => fetch(`${api.url}/switches/ada/expire-token`, { method: 'POST' }),
    async stop() {
      await proxy.stop()
      await Promise.all([cors.stop(), api.close()])
    },
  }
}

export type Backend = Awaited<ReturnType<typeof startBackend>>

async function startCorsGateway(origin: string) {
  let exposed = 'Link, ETag'
  let omitsCacheControl = false
  const server = createServer((incoming, client) => {
    const { method, url: path, headers } = incoming
    const allowed = {
      'Access-Control-Allow-Origin': '*',
      'Access-Control-Allow-Methods': 'GET, POST, PATCH, DELETE',
      'Access-Control-Allow-Headers': 'Authorization, Content-Type, Idempotency-Key, If-Match',
      'Access-Control-Expose-Headers': exposed,
      'Access-Control-Max-Age': '600',
    }
    if (method === 'OPTIONS') return void client.writeHead(204, allowed).end()
    const outgoing = request(origin, { method, path, headers, agent: false }, (response) => {
      if (omitsCacheControl) delete response.headers['cache-control']
      response.pipe(client.writeHead(response.statusCode!, { ...response.headers, ...allowed }))
    })
    incoming.pipe(outgoing).on('error', () => client.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    hideETag() {
      exposed = 'Link'
    },
    /** The example API forbids caching its answers, but many APIs say nothing about it. */
    omitCacheControl() {
      omitsCacheControl = true
    },
    async stop() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}
