import type { VirtualClock } from 'holdfast/testing'
import type { Api } from './api.js'
import { FATES, type Fate, networkError } from './fates.js'
import { tokensIn } from './item.js'
import type { Setting } from './scenario.js'

/** An app may declare `resendAfterMs` only if no request can arrive later than some limit. This is that limit. */
const LONGEST_TRIP_MS = 60_000

interface Surroundings {
  api: Api
  setting: Setting
  clock: VirtualClock
  trace: string[]
}

/** A write that has left a device, alone or in a batch. */
export interface SentWrite {
  /** The name of the user whose credentials it bore. */
  by: string
  method: string
  path: string
  body: unknown
  /** When it left: by the true clock, and as the length of the server's history. */
  at: number
  rev: number
  /** It met a fault, so its sender may not have learnt how it ended. */
  isDoubtful?: boolean
}

/** Carries every request to its fate, and keeps the requests and responses that are held. */
export class Network {
  /** For the next requests of each kind, in order. Any further ones are delivered. */
  fates: { writes: Fate[]; reads: Fate[] } = { writes: [], reads: [] }
  /** The collection whose endpoint takes requests and never answers or applies them. */
  hanging: string | false = false
  /** The tokens of the requests that met a fault, so that their sender may not have learnt how they ended. */
  readonly doubtful = new Set<string>()
  readonly sent: SentWrite[] = []
  readonly #held: ((isDelivered: boolean) => void)[] = []
  readonly #world: Surroundings

  constructor(world: Surroundings) {
    this.#world = world
  }

  carry(
    owner: number,
    url: string,
    { method = 'GET', headers, body }: RequestInit,
    hasDiskFault: boolean,
  ): Promise<Response> {
    const { api, setting, clock, trace } = this.#world
    const isWrite = method !== 'GET'
    const { pathname, search } = new URL(url)
    const request = `device ${owner}: ${method} ${pathname}${decodeURIComponent(search)} ${body ?? ''}`
    const parts: SentWrite[] = !isWrite
      ? []
      : pathname === '/_batch'
        ? JSON.parse(String(body))
        : [{ method, path: pathname, body: body && JSON.parse(String(body)) }]
    const by = `${new Headers(headers).get('x-account')}@${owner}`
    const sent = parts.map((part) => ({ ...part, by, at: clock.now(), rev: api.history.length }))
    this.sent.push(...sent)
    if (this.hanging && request.includes(`/${this.hanging}`)) {
      trace.push(`  ${request} hangs`)
      return new Promise(() => {})
    }

    const fate = this.fates[isWrite ? 'writes' : 'reads'].shift() ?? 'deliver'
    if (fate !== 'deliver') trace.push(`  ${request} meets: ${fate}`)
    if (fate !== 'deliver' || hasDiskFault) for (const token of tokensIn(body)) this.doubtful.add(token)
    for (const write of sent) write.isDoubtful = fate !== 'deliver' || hasDiskFault
    const expiresAt = setting.findCreated === 'conclusive' ? clock.now() + LONGEST_TRIP_MS : Number.POSITIVE_INFINITY
    // Without the signal: a client that gives up does not call its request back.
    const init = { method, headers, body }
    const noted = async (answer: Promise<Response>): Promise<Response> => {
      const response = await answer
      trace.push(`  ${request} -> ${response.status}`)
      return response
    }
    const isKeyed = setting.keys === 'header'
    const isKeyedCreate = setting.keys === 'field' && pathname !== '/_batch' && String(body).includes('requestKey')
    return FATES[fate]({
      ...{ isWrite, isKeyed },
      isConditional: new Headers(headers).has('if-match'),
      mayBeResent: isWrite && (isKeyed || isKeyedCreate || method !== 'POST'),
      deliver: () => (clock.now() > expiresAt ? new Promise(() => {}) : noted(api.fetch(url, init))),
      resend: (runningMs) => noted(api.fetchTwice(url, init, runningMs)),
      hold: () =>
        new Promise((resolve, reject) => {
          this.#held.push((isDelivered) => (isDelivered ? resolve() : reject(networkError())))
        }),
    })
  }

  /** Lets any one of the held messages go, so that they arrive in any order. */
  release(pick: number, isDelivered: boolean): void {
    const [end] = this.#held.splice(pick % this.#held.length, 1)
    end?.(isDelivered)
  }

  /** Delivers all that is held, and all that follows. An endpoint that hangs goes on hanging. */
  heal(): void {
    this.fates = { writes: [], reads: [] }
    for (const end of this.#held.splice(0)) end(true)
  }
}
