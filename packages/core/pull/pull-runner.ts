import { type PullEvent, pullMachine } from 'holdfast/machines'
import { type Actor, createActor } from 'xstate'
import type { RequestLimiter } from '../http/index.js'
import { abortable, type HoldfastError, invalidResponse } from '../model/index.js'
import { checkAbsentRows } from './absent-rows.js'
import { followFeed, noteRelisted } from './feed.js'
import { listAll } from './listing.js'
import type { PullContext, PullScope } from './pull-context.js'
import { PullRun } from './pull-run.js'

interface PullRunnerOptions {
  services: PullContext
  scope: PullScope
  /** Shared by all pulls, so that only a few run at once. */
  slots: RequestLimiter
  /** Runs before the first request of each run. */
  prepare(): Promise<void>
  /** Asks for another `pull` after this delay. `undefined` cancels the request. */
  schedule(delayMs: number | undefined): void
  onChange(): void
}

/** One caller of `pull`. */
interface Caller {
  resolve(): void
  reject(error: unknown): void
  isApp: boolean
}

/** Runs the pull machine of one collection and set of parameters, and does the work behind its actions. */
export class PullRunner {
  readonly scope: PullScope
  readonly #options: PullRunnerOptions
  readonly #actor: Actor<typeof pullMachine>
  /** `#callers` wait for the current or queued run, and `#nextCallers` for the run after it. */
  #callers = new Set<Caller>()
  #nextCallers = new Set<Caller>()
  /** Aborting it gives up the slot, or the place in the queue. */
  #slot = new AbortController()
  #run: PullRun | undefined
  #error: HoldfastError | undefined

  constructor(options: PullRunnerOptions) {
    const { services, scope } = options
    this.scope = scope
    this.#options = options
    const machine = pullMachine.provide({
      actions: {
        requestSlot: () => this.#requestSlot(),
        releaseSlot: () => this.#releaseSlot(),
        list: (_, { isRelisting }) => void this.#step((run) => this.#list(run, isRelisting)),
        followFeed: () => void this.#step(async (run) => ((await followFeed(run)) ? 'done' : 'cursorExpired')),
        checkAbsent: (_, { isLastStep }) => void this.#step((run) => this.#checkAbsent(run, isLastStep)),
        resolve: () => this.#tellCallers(({ resolve }) => resolve()),
        reject: () => this.#tellCallers(({ reject }) => reject(this.#error)),
        schedule: (_, { delayMs }) => options.schedule(delayMs),
      },
    })
    this.#actor = createActor(machine, { input: { usesFeed: scope.model.remote.hasFeed && !scope.full } }).start()
    this.#actor.subscribe(({ value }) => {
      services.showMachine({ name: 'pull', subject: scope.model.name, machine: pullMachine, state: value })
      options.onChange()
    })
  }

  /** Whether the pull is running or waiting for a slot. */
  get isActive(): boolean {
    return !this.isIdle && !this.#actor.getSnapshot().matches('backingOff')
  }

  get isIdle(): boolean {
    return this.#actor.getSnapshot().matches('idle')
  }

  /** Resolves when a run has succeeded. Aborting stops the run only if nobody else is waiting for it. */
  async pull({ fresh, signal }: { fresh?: boolean; signal?: AbortSignal }, isApp: boolean): Promise<void> {
    const callers = fresh && this.#actor.getSnapshot().matches('running') ? this.#nextCallers : this.#callers
    let caller: Caller | undefined
    const done = new Promise<void>((resolve, reject) => {
      caller = { resolve, reject, isApp }
      callers.add(caller)
    })
    this.#actor.send({ type: 'requested', fresh })
    try {
      await abortable(done, signal)
    } finally {
      const hasGivenUp = callers.delete(caller as Caller)
      if (hasGivenUp && this.#callers.size + this.#nextCallers.size === 0) this.cancel()
    }
  }

  /** Stops the run or the wait for a retry. Whoever is still waiting gets `reason`. */
  cancel(reason?: unknown): void {
    for (const { reject } of [...this.#callers, ...this.#nextCallers]) reject(reason)
    this.#callers.clear()
    this.#nextCallers.clear()
    this.#actor.send({ type: 'cancelled' })
  }

  #requestSlot(): void {
    const { services, scope, slots } = this.#options
    this.#slot = new AbortController()
    const { signal } = this.#slot
    // This limiter counts only pulls. They all use the kind 'write', because 'read' would leave one slot unused.
    void slots.run('write', async () => {
      if (signal.aborted) return
      const released = new Promise((resolve) => signal.addEventListener('abort', resolve))
      this.#run = new PullRun(services, scope)
      this.#actor.send({ type: 'slotGranted' })
      await released
    })
  }

  #releaseSlot(): void {
    this.#run?.stop()
    this.#slot.abort()
  }

  #tellCallers(tell: (caller: Caller) => void): void {
    for (const caller of this.#callers) tell(caller)
    this.#callers.clear()
    this.#callers = this.#nextCallers
    this.#nextCallers = new Set()
  }

  /** Runs one step, and tells the machine how it ended. A run that was stopped meanwhile tells it nothing. */
  async #step(work: (run: PullRun) => Promise<'done' | 'cursorExpired'>): Promise<void> {
    const run = this.#run as PullRun
    let event: PullEvent
    try {
      await this.#options.prepare()
      event = { type: await work(run) }
    } catch (cause) {
      if (run.isStopped) return
      const { gateway, now } = run.services
      const error = invalidResponse(run.scope.model, cause)
      const heldUntil = gateway.heldUntil()
      event = {
        type: 'failed',
        isTransient: run.isTransient(error),
        jitter: Math.random(),
        retryInMs: heldUntil && heldUntil - now(),
      }
      await run.recordFailure(error, this.#wasAsked())
      if (!run.isStopped) this.#error = error
    }
    if (!run.isStopped) this.#actor.send(event)
  }

  async #list(run: PullRun, isRelisting: boolean): Promise<'done'> {
    run.listing = await listAll(run, isRelisting)
    return 'done'
  }

  async #checkAbsent(run: PullRun, isLastStep: boolean): Promise<'done'> {
    if (run.listing) await checkAbsentRows(run, run.listing)
    run.listing = undefined
    if (isLastStep) await run.reader.rereadStale()
    await (isLastStep ? run.recordSuccess(this.#wasAsked()) : noteRelisted(run))
    return 'done'
  }

  #wasAsked(): boolean {
    return [...this.#callers].some(({ isApp }) => isApp)
  }
}
