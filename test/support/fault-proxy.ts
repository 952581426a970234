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

/**
 * How a response is lost. Chromium silently resends a request if its reused connection dies before any of the answer
 * has come. So under `while-working` and `before-answer` the page may see no error, and the server a second request.
 */
export interface Loss {
  /**
   * When the client's connection is cut. `while-working` is as soon as the server has been sent the request.
   * `before-answer`, the default, is after the server has answered in full. `mid-answer` is after the client has been
   * sent the status, the headers and half of the body, so no browser resends it. A 204 has no body to cut.
   */
  cut?: 'while-working' | 'before-answer' | 'mid-answer'
  /** How many matching requests it strikes. Default 1. A browser resends once for each idle connection that it has. */
  times?: number
}

interface Exchange {
  /** Sends the request to the server. `onSent` is called once all of it has left. */
  forward(onSent?: () => void): Promise<IncomingMessage>
  client: ServerResponse
}

type Fault = (exchange: Exchange) => Promise<void>

/**
 * Starts a proxy to the origin of `target`. It keeps connections alive, as real servers do. Each fault strikes once:
 * the next request that matches, by default any.
 */
export async function startFaultProxy(target: string) {
  const { origin, host } = new URL(target)
  const requests: LoggedRequest[] = []
  const armed: { match: Match; fault: Fault; times: number }[] = []
  const arm = (fault: Fault, match: Match = () => true, times = 1): void => void armed.push({ match, fault, times })

  const server = createServer((incoming, client) => {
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

    async function forward(onSent?: () => void): Promise<IncomingMessage> {
      const outgoing = request(origin, { method, path, headers: { ...incoming.headers, host }, agent: false })
      const [response] = await once(outgoing.end(body, onSent), 'response')
      logged.status = response.statusCode
      return response
    }

    const struck = armed.find(({ match, times }) => times > 0 && match({ ...logged, body: body.toString() }))
    if (struck) struck.times--
    await (struck ? struck.fault({ forward, client }) : relay(await forward(), client))
  }

  function relayHead(response: IncomingMessage, client: ServerResponse): void {
    const { connection, 'keep-alive': keepAlive, ...headers } = response.headers
    for (const name of ['link', 'location']) headers[name] &&= String(headers[name]).replaceAll(origin, url)
    client.writeHead(response.statusCode ?? 502, headers).flushHeaders()
  }

  async function relay(response: IncomingMessage, client: ServerResponse): Promise<void> {
    relayHead(response, client)
    await pipeline(response, client)
  }

  function loseResponse(match?: Match, { cut = 'before-answer', times = 1 }: Loss = {}): void {
    const fault: Fault = async ({ forward, client }) => {
      const response = await forward(cut === 'while-working' ? () => client.destroy() : undefined)
      const body = await buffer(response)
      if (cut !== 'mid-answer') return void client.destroy()
      relayHead(response, client)
      client.write(body.subarray(0, body.length >> 1), () => client.socket?.end())
    }
    arm(fault, match, times)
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
    /** The server gets the request and carries it out, but the client's connection is cut. */
    loseResponse,
    /** Cuts the open connections now, and still accepts new ones. The server goes on with what it was sent. */
    cutConnections: (): void => server.closeAllConnections(),
    /** Disarms every fault. What is already held stays held. */
    clearFaults: (): void => void armed.splice(0),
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
