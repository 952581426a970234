import type { Context } from 'hono'
import { BehaviorSubject, filter, type Observable } from 'rxjs'
import type { Switches } from '../model.js'
import type { Env } from './env.js'

const ALL_OFF: Switches = {
  offline: false,
  loseNextResponse: false,
  rejectNextWrite: false,
  dropRings: false,
  refuseSignIn: false,
}

/** The demo's switches. Each account has its own, so one browser can be offline while another goes on. */
export class Switchboard {
  readonly #accounts = new BehaviorSubject(new Map<string, Switches>())

  get(account: string): Switches {
    return this.#accounts.value.get(account) ?? ALL_OFF
  }

  set(account: string, change: Partial<Switches>): Switches {
    this.#accounts.next(this.#accounts.value.set(account, { ...this.get(account), ...change }))
    return this.get(account)
  }

  /** Whether a one-time switch is on. Asking turns it off. */
  take(account: string, name: 'loseNextResponse' | 'rejectNextWrite'): boolean {
    const isOn = this.get(account)[name]
    if (isOn) this.set(account, { [name]: false })
    return isOn
  }

  /** Emits when the account is or goes offline. */
  whenOffline(account: string): Observable<unknown> {
    return this.#accounts.pipe(filter(() => this.get(account).offline))
  }
}

/** Drops the connection, so that the client's fetch rejects. The response that it returns reaches nobody. */
export function hangUp(c: Context<Env>): Response {
  c.env.incoming.socket.destroy()
  return new Response(null, { status: 503 })
}

/** RFC 9112 obliges every client to discard an answer that states two lengths. */
const UNREADABLE_ANSWER = 'HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n'

/**
 * Drops the connection in a way that the page notices. If a reused connection dies in silence, a browser sends the
 * request again by itself and tells the page nothing. It does not do that once an answer has begun to arrive.
 */
export async function hangUpMidAnswer(c: Context<Env>): Promise<Response> {
  await new Promise<void>((resolve) => c.env.incoming.socket.end(UNREADABLE_ANSWER, resolve))
  return hangUp(c)
}
