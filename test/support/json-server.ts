import { once } from 'node:events'
import type { Server } from 'node:http'
import { createRequire } from 'node:module'
import type { AddressInfo } from 'node:net'

// It ships no types.
const jsonServer = createRequire(import.meta.url)('json-server')

/** Starts json-server 0.17.4 in memory, with its default middleware, over a copy of `data`. It has no credentials. */
export async function startJsonServer(data: Record<string, object[]>) {
  const server: Server = jsonServer
    .create()
    .use(jsonServer.defaults({ logger: false }), jsonServer.router(structuredClone(data)))
    .listen(0, '127.0.0.1')
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop(): Promise<void> {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}
