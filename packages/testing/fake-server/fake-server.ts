import type { Fetch, Remote } from 'holdfast'
import { type RestOptions, rest } from 'holdfast/rest'
import { createNetwork, type Faults } from './faults.js'
import { type Reply, readRequest, type ServerRequest, toResponse } from './messages.js'
import { type FakeServerOptions, type ServerWrite, withDefaults } from './options.js'
import { restOptions } from './rest-options.js'
import { begin, serve } from './routes.js'
import { State } from './state.js'
import { colleagueAccess, type ServerCollection } from './table.js'
import { createTokens, type Tokens } from './tokens.js'

/** A request that a client tried to send. */
export interface LoggedRequest extends ServerRequest {
  /** What the server answered, whether or not the client heard it. Absent if the request has not reached it. */
  status?: number
}

/** An in-memory REST API, and the network in front of it. */
export interface FakeServer extends Faults, Tokens {
  /** Answers at any origin. A relative URL will do. */
  fetch: Fetch
  /** For `createClient`. */
  http: { baseUrl: string; fetch: Fetch }
  /** For `collection`: `rest()` with the options that match this server, and then with `overrides`. */
  remote(collection: string, overrides?: RestOptions): Remote
  /** Any name will do: a collection exists as soon as it is used. */
  collection(name: string): ServerCollection
  /** Every request, oldest first. */
  readonly requests: LoggedRequest[]
  /** Every write that a request has applied, oldest first. Replays, refusals and the test's own edits are not here. */
  readonly effects: ServerWrite[]
  /** Every cursor issued so far, of a list or of the feed, gets 410 from now on. */
  expireCursors(): void
}

// A reserved name, so a request that misses the fake fetch goes nowhere.
const BASE_URL = 'https://api.test'

/** Makes a REST API for tests and stories. It opens no socket, and sets no timer unless asked for a delay. */
export function fakeServer(options: FakeServerOptions = {}): FakeServer {
  const settings = withDefaults(options)
  const state = new State(settings)
  const { faults, carry } = createNetwork({
    sleep: (ms) => settings.clock.sleep(ms),
    begin: (request) => begin(state, request),
  })
  const requests: LoggedRequest[] = []

  async function exchange(request: Request): Promise<Response> {
    const logged: LoggedRequest = await readRequest(request)
    requests.push(logged)
    const apply = (): Reply => {
      const reply = serve(state, logged)
      logged.status = reply.status
      return reply
    }
    return toResponse(await carry(apply, logged), request)
  }

  const fetch: Fetch = async (input, init) => {
    const request = new Request(input instanceof Request ? input : new URL(input, BASE_URL), init)
    // Not `request.signal`: it follows the caller's signal only until the request is garbage collected.
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined)
    signal?.throwIfAborted()
    return signal ? untilAborted(exchange(request), signal) : exchange(request)
  }

  return {
    ...faults,
    ...createTokens(state),
    fetch,
    http: { baseUrl: BASE_URL, fetch },
    remote: (name, overrides) => rest(`/${name}`, { ...restOptions(`/${name}`, settings), ...overrides }),
    collection: (name) => colleagueAccess(name, state.table(name)),
    requests,
    effects: state.effects,
    expireCursors: () => void state.cursorEpoch++,
  }
}

/** Aborting ends the client's wait. As on a real network, it does not call the request back. */
function untilAborted(response: Promise<Response>, signal: AbortSignal): Promise<Response> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    signal.addEventListener('abort', abort, { once: true })
    void response.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}
