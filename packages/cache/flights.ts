import { onAbort } from './on-abort.js'
import type { Slot } from './storage-tier.js'
import type { Claim, Tiers } from './tiers.js'

/** Loads a slot's value and writes it through the claim. `signal` aborts once nobody waits for the result. */
export type Work<T, Result> = (claim: Claim<T>, signal: AbortSignal) => Promise<Result>

interface Flight<T, Result> {
  claim: Claim<T>
  controller: AbortController
  result: Promise<Result>
  startedAt: number
  waiting: number
}

/** How long work is waited for before it counts as hung: otherwise every retry would join it again. */
export const FLIGHT_TIMEOUT_MS = 30_000

/** Runs one load for all who ask for the same thing at the same time. */
export class Flights<T, Result> {
  readonly #tiers: Tiers<T>
  readonly #running = new Map<string, Flight<T, Result>>()

  constructor(tiers: Tiers<T>) {
    this.#tiers = tiers
  }

  /** Starts `work` unless work with this `id` is under way. `signal` ends only this caller's wait. */
  join(id: string, slot: Slot, work: Work<T, Result>, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const flight = this.#joinable(id) ?? this.#start(id, slot, work)
      const leave = (): void => {
        reject(signal?.reason)
        if (--flight.waiting > 0) return
        flight.claim.release()
        flight.controller.abort(signal?.reason)
      }
      flight.waiting++
      const stopListening = signal && onAbort(signal, leave)
      flight.result.finally(stopListening).then(resolve, reject)
    })
  }

  /** Work that began before an invalidation brings a result from before it. */
  #joinable(id: string): Flight<T, Result> | undefined {
    const flight = this.#running.get(id)
    if (flight && performance.now() - flight.startedAt >= FLIGHT_TIMEOUT_MS) flight.claim.release()
    return flight?.claim.revoked ? undefined : flight
  }

  #start(id: string, slot: Slot, work: Work<T, Result>): Flight<T, Result> {
    const claim = this.#tiers.claim(slot)
    const controller = new AbortController()
    const result = work(claim, controller.signal).finally(() => {
      claim.release()
      if (this.#running.get(id) === flight) this.#running.delete(id)
    })
    const flight: Flight<T, Result> = { claim, controller, result, startedAt: performance.now(), waiting: 0 }
    this.#running.set(id, flight)
    return flight
  }
}
