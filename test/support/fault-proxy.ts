import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'

/** A request that reached the proxy, without its credentials. */
export interface LoggedRequest {
  method: string
  /** With its query. */
  path: string
  headers: IncomingHttpHeaders
  /** What the server answered, whether or not the client heard it. Absent if the request was not forwarded. */
  status?: number
}

/** Picks the request that a fault strikes. */
export type Match = (request: LoggedRequest & { body: string }) => boolean

type Fault = (exchange: { forward(): Promise<IncomingMessage>; client: ServerResponse }) => Promise<void>

/** Starts a proxy to the origin of `target`. Each fault strikes once: the next request that matches, by default any. */
export async function startFaultProxy(target: string) {
  const { origin, host } = new URL(target)
  const requests: LoggedRequest[] = []
  const armed: { match: Match; fault: Fault }[] = []
  const arm = (fault: Fault, match: Match = () => true): void => void armed.push({ match, fault })

  const server = createServer((incoming, client) => {
    // A browser silently resends a request that fails on a reused connection, which would hide a lost response.
    client.setHeader('Connection', 'close')
    handle(incoming, client).catch(() => client.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  const url = `http://127.0.0.1:${port}`

  async function handle(incoming: IncomingMessage, client: ServerResponse): Promise<void> {
    const { method = 'GET', url: path = '/' } = incoming
    const { authorization, cookie, ...headers } = incoming.headers
    const body = await buffer(incoming)
    const logged: LoggedRequest = { method, path, headers }
    requests.push(logged)

    async function forward(): Promise<IncomingMessage> {
      const outgoing = request(origin, { method, path, headers: { ...incoming.headers, host }, agent: false })
      const [response] = await once(outgoing.end(body), 'response')
      logged.status = response.statusCode
      return response
    }

    const index = armed.findIndex(({ match }) => match({ ...logged, body: body.toString() }))
    const [struck] = index < 0 ? [] : armed.splice(index, 1)
    await (struck ? struck.fault({ forward, client }) : relay(await forward(), client))
  }

  async function relay(response: IncomingMessage, client: ServerResponse): Promise<void> {
    const { connection, 'keep-alive': keepAlive, ...headers } = response.headers
    for (const name of ['link', 'location']) headers[name] &&= String(headers[name]).replaceAll(origin, url)
    client.writeHead(response.statusCode ?? 502, headers).flushHeaders()
    await pipeline(response, client)
  }

  function hold(stage: 'request' | 'response', match?: Match) {
    const [reached, released] = [latch(), latch()]
    arm(async ({ forward, client }) => {
      const response = stage === 'response' ? await forward() : undefined
      reached.open()
      await released.opened
      await relay(response ?? (await forward()), client)
    }, match)
    return { reached: reached.opened, release: released.open }
  }

  async function goOffline(): Promise<void> {
    if (!server.listening) return
    server.close().closeAllConnections()
    await once(server, 'close')
  }

  return {
    url,
    requests,
    /** Cuts the open connections and refuses new ones. */
    goOffline,
    async goOnline(): Promise<void> {
      if (!server.listening) await once(server.listen(port, '127.0.0.1'), 'listening')
    },
    /** The server gets the request and answers it in full; the client's connection is cut. */
    loseResponse: (match?: Match) =>
      arm(async ({ forward, client }) => {
        await buffer(await forward())
        client.destroy()
      }, match),
    /** The proxy answers, and the server never sees the request. */
    answer: (
      { status, headers, body }: { status: number; headers?: Record<string, string>; body?: string },
      match?: Match,
    ) => arm(async ({ client }) => void client.writeHead(status, headers).end(body), match),
    /** The request waits at the proxy from `reached` until `release()`. */
    holdRequest: (match?: Match) => hold('request', match),
    /** The server's answer waits at the proxy from `reached` until `release()`. */
    holdResponse: (match?: Match) => hold('response', match),
    stop: goOffline,
  }
}

function latch(): { opened: Promise<void>; open(): void } {
  let open = (): void => {}
  const opened = new Promise<void>((resolve) => {
    open = resolve
  })
  return { opened, open }
}
