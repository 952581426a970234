import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import type { Hono } from 'hono'
import { API_PATH, createApp } from './app.js'
import { openDatabase } from './database.js'
import type { Env } from './env.js'

export interface ApiOptions {
  /** The path of an SQLite file, ':memory:', or a `postgres://` URL. */
  database: string
  /** Default: any free port. */
  port?: number
  /** Serves every path outside /api, so that an app shares the origin. A proxy would turn lost responses into 502s. */
  fallback?: RequestListener
}

export interface RunningApi {
  origin: string
  /** The client's `baseUrl`. */
  url: string
  close(): Promise<void>
}

/** Starts the example API. It listens on loopback only, because anyone who can reach it can sign in as anyone. */
export async function startApi({ database, port = 0, fallback }: ApiOptions): Promise<RunningApi> {
  const store = await openDatabase(database)
  const api = listenerFor(createApp(store))
  const server = createServer((request, response) => {
    if (fallback && !request.url?.startsWith(`${API_PATH}/`)) fallback(request, response)
    else api(request, response)
  })

  try {
    await once(server.listen(port, '127.0.0.1'), 'listening')
  } catch (error) {
    await store.close()
    throw error
  }

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    origin,
    url: origin + API_PATH,
    async close() {
      server.close().closeAllConnections()
      await once(server, 'close')
      await store.close()
    },
  }
}

/** Leaves the global Request and Response alone, because a client may run in the same process. */
function listenerFor(app: Hono<Env>): RequestListener {
  // The adapter's stand-in for a Request cannot be copied by the real constructor, as middleware does.
  const listener = getRequestListener((request, env) => app.fetch(new Request(request.url, request), env), {
    overrideGlobalObjects: false,
  })
  return (request, response) => void listener(request, response)
}
