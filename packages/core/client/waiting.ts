import type { AttemptError, ErrorCategory } from 'holdfast/machines'
import { ASKED_TO_WAIT } from '../http/index.js'
import type { SqlRow } from '../model/index.js'
import { HOLD, holdEnd, parseDocument, selectDocument, textOf, UNREACHABLE } from '../storage/index.js'

/** Why no writes are being sent. 'other-tab': a tab that holds the database does not answer. */
export type WaitingFor = 'network' | 'server' | 'retry-after' | 'sign-in' | 'other-tab'

const NO_NETWORK = { category: 'network', message: 'The server could not be reached.' } as const

export const SELECT_OBSTACLES = [selectDocument(HOLD), selectDocument(UNREACHABLE)]

/** What holds back every write, given the results of `SELECT_OBSTACLES`. */
export function obstacleIn([hold, unreachable]: SqlRow[][], now: number): AttemptError | undefined {
  if (holdEnd(parseDocument(HOLD, textOf(hold)), now)) return ASKED_TO_WAIT
  const reason = parseDocument(UNREACHABLE, textOf(unreachable))
  return reason === true ? NO_NETWORK : reason
}

/** Says what the client waits for after an error. A captive portal counts as 'network', and a timeout as 'server'. */
export function waitingAfter(category: ErrorCategory): WaitingFor {
  return category === 'network' || category === 'intercepted' ? 'network' : 'server'
}
