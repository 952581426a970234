import type { Authenticator, Gateway, RequestLimiter } from '../http/index.js'
import type { Emit, Models, Scheduler } from '../model/index.js'
import type { Journal } from '../storage/index.js'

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
  /** Aborts when the client closes. */
  lifetime: AbortSignal
  now(): number
  emit: Emit
}
