import type { Authenticator, Gateway, RequestLimiter } from '../http/index.js'
import type { Emit, Model, Models, Params, RunningMachine, Scheduler } from '../model/index.js'
import type { Journal } from '../storage/index.js'
import type { KnownPages } from './known-pages.js'

/** What pulls and pagers need from the client. */
export interface PullContext {
  account: string
  models: Models
  journal: Journal
  gateway: Gateway
  limiter: RequestLimiter
  authenticator: Pick<Authenticator, 'isOurs'>
  scheduler: Scheduler
  concurrency: number
  /** Only pulls have it. A pager needs the rows of each page anyway, to place them in its list. */
  knownPages?: KnownPages
  /** Aborts when the client closes. */
  lifetime: AbortSignal
  now(): number
  emit: Emit
  /** Shows a running machine's state in the devtools. */
  showMachine(running: RunningMachine): void
}

/** What one pull catches up on. */
export interface PullScope {
  model: Model
  params: Params
  /** List every page even if there is a feed, and read each unlisted row even if it was checked recently. */
  full: boolean
}
