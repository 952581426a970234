import { deferred } from '../deferred.js'
import type { Reply, ServerRequest } from './messages.js'

/** Picks requests: by method ('POST'), by path and all below it ('/tasks'), by both ('POST /tasks'), or by a test. */
export type Match = string | ((request: ServerRequest) => boolean)

/** Which requests a fault strikes. Default: the next one, whatever it is. */
export interface Aim {
  match?: Match
  /** Default 1. With `Infinity`, it lasts until `clearFaults()`. */
  times?: number
}

/** A request or a response that waits on its way. */
export interface Hold {
  /** Resolves with the request once it is held. */
  reached: Promise<ServerRequest>
  release(): void
  /** Loses it instead: the fetch rejects. */
  drop(): void
}

/** What can go wrong between client and server. A request suffers only the earliest fault that matches it. */
export interface Faults {
  /** Until `goOnline()`, fetch rejects with a TypeError as a browser's does. Other faults wait their turn. */
  goOffline(aim?: Pick<Aim, 'match'>): void
  goOnline(): void
  /** The server handles the request, and the fetch rejects just as if it were offline. */
  loseResponse(aim?: Aim): void
  /** Answers in the server's place. With `applied`, the server handles the request first, as behind a failing proxy. */
  answer(reply: Reply, aim?: Aim & { applied?: boolean }): void
  /** The server handles the request at once, and its response takes `ms` on the server's clock. */
  delay(ms: number, aim?: Aim): void
  /**
   * The connection dies and the network layer sends the request again, as a browser does on a reused connection. The
   * client hears only the second answer. With `runningMs`, the first request takes that long on the server's clock
   * and is then applied. Until then, any repeat of its idempotency key gets 409.
   */
  resendRequest(aim?: Aim & { runningMs?: number }): void
  /** The request reaches the server only when released, and does so even if the client has given up by then. */
  holdRequest(aim?: Aim): Hold
  /** The server handles the request at once, and its response waits to be released. */
  holdResponse(aim?: Aim): Hold
  /** Goes online and disarms every fault. What is already held stays held. */
  clearFaults(): void
}

type Fault = (apply: () => Reply, request: ServerRequest) => Reply | Promise<Reply>

interface NetworkTools {
  sleep(ms: number): Promise<void>
  /** Tells the server that a request has begun to run. Returns the function that ends it. */
  begin(request: ServerRequest): () => void
}

/** The faults, and the way through them: `carry` calls `apply` if and when the request reaches the server. */
export function createNetwork({ sleep, begin }: NetworkTools): { faults: Faults; carry: Fault } {
  let outages: Aim[] = []
  const armed = new Set<{ fault: Fault; match?: Match; times: number }>()
  const arm = (fault: Fault, { match, times = 1 }: Aim = {}): void => void armed.add({ fault, match, times })

  function carry(apply: () => Reply, request: ServerRequest): Reply | Promise<Reply> {
    if (outages.some(({ match }) => matches(match, request))) throw networkError()
    const struck = [...armed].find(({ match, times }) => times > 0 && matches(match, request))
    if (!struck) return apply()
    if (--struck.times === 0) armed.delete(struck)
    return struck.fault(apply, request)
  }

  function hold(stage: 'request' | 'response', aim?: Aim): Hold {
    const [reached, delivered] = [deferred<ServerRequest>(), deferred<boolean>()]
    arm(async (apply, request) => {
      const reply = stage === 'response' ? apply() : undefined
      reached.resolve(request)
      if (!(await delivered.promise)) throw networkError()
      return reply ?? apply()
    }, aim)
    return { reached: reached.promise, release: () => delivered.resolve(true), drop: () => delivered.resolve(false) }
  }

  const faults: Faults = {
    goOffline: (aim = {}) => void outages.push(aim),
    goOnline() {
      outages = []
    },
    loseResponse: (aim) => hold('response', aim).drop(),
    answer: (reply, aim) =>
      arm((apply) => {
        if (aim?.applied) apply()
        return reply
      }, aim),
    delay: (ms, aim) =>
      arm((apply) => {
        const reply = apply()
        return sleep(ms).then(() => reply)
      }, aim),
    resendRequest: (aim) =>
      arm((apply, request) => {
        if (aim?.runningMs === undefined) apply()
        else {
          const end = begin(request)
          void sleep(aim.runningMs).then(() => {
            end()
            apply()
          })
        }
        return apply()
      }, aim),
    holdRequest: (aim) => hold('request', aim),
    holdResponse: (aim) => hold('response', aim),
    clearFaults() {
      faults.goOnline()
      armed.clear()
    },
  }
  return { faults, carry }
}

function matches(match: Match | undefined, request: ServerRequest): boolean {
  if (typeof match !== 'string') return match?.(request) ?? true
  const isBelow = (path: string): boolean => `${request.path}/`.startsWith(path.replace(/\/?$/, '/'))
  return match.split(' ').every((part) => (part.startsWith('/') ? isBelow(part) : part === request.method))
}

// A browser gives no cause, so the client cannot tell whether the request left.
function networkError(): TypeError {
  return new TypeError('Failed to fetch')
}
