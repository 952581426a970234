import { type Answer, attempt, type Bounds } from './attempt.js'
import type { Depot, Entry, Shelf } from './depot.js'

/** How the worker signs its requests. Nothing that these functions return is stored. */
export interface WorkerAuth {
  /** Called before each request. undefined: this account is not signed in, so nothing of it is sent. */
  headers?(account: string): Record<string, string> | undefined | Promise<Record<string, string> | undefined>
  /** For cookie sessions: who is signed in now. Only that account's requests are sent. */
  whoami?(): Promise<string | undefined>
}

/** These come from a gateway whose API is down, so the other parcels would fare no better. */
const GATEWAY_FAILURES = [502, 503, 504]

/** Tries each of an account's parcels once. Rejects if a later round could do better. */
export async function makeRound(depot: Depot, options: WorkerAuth & Bounds): Promise<void> {
  const { account } = depot
  const entries = (await depot.visit((shelf) => shelf.all())) ?? []
  const due = entries.filter(mayLeave)
  if (due.length === 0 || entries.some(({ answer }) => answer && needsPage(answer))) return
  if (options.whoami && (await options.whoami()) !== account) return

  let failure: Error | undefined
  for (const { parcel } of due) {
    // Outside the lock, so that a page never waits for the app's own code.
    const credentials = options.headers ? await options.headers(account) : {}
    if (!credentials) return
    const signed = new Headers(credentials)
    const answer = await depot.visit((shelf) => send(shelf, parcel.operationId, signed, options))
    if (!answer) continue
    if (needsPage(answer)) return
    if (isTransient(answer)) failure = new Error(`The server answered ${answer.status}.`)
    if (GATEWAY_FAILURES.includes(answer.status)) break
  }
  if (failure) throw failure
}

async function send(shelf: Shelf, id: string, credentials: Headers, bounds: Bounds): Promise<Answer | undefined> {
  // A page may have recalled or dropped it since the round began.
  const entry = await shelf.get(id)
  if (!entry || !mayLeave(entry)) return undefined
  // The browser may end the worker at any moment, and the page must still learn that the request may have arrived.
  const counted = { ...entry, attempts: entry.attempts + 1, answer: undefined }
  await shelf.save([counted])
  const answer = await attempt(entry.parcel, credentials, bounds)
  await shelf.save([{ ...counted, answer, isFinished: !answer || !isTransient(answer) }])
  return answer
}

function mayLeave({ parcel, attempts, heldAt, isFinished, isRecalled }: Entry): boolean {
  if (isFinished || isRecalled) return false
  if (attempts === 0 && !parcel.maybeApplied) return true
  const now = Date.now()
  // After the clock has gone back, a key's real age is unknown.
  return parcel.repeatableUntil === Number.POSITIVE_INFINITY || (now >= heldAt && now < parcel.repeatableUntil)
}

/** Only a page can refresh a token, and the browser's retries take no notice of how long the server asks us to wait. */
function needsPage({ status, headers }: Answer): boolean {
  return status === 401 || status === 429 || (status >= 400 && new Headers(headers).has('retry-after'))
}

function isTransient({ status }: Answer): boolean {
  return status === 408 || status === 421 || status === 425 || status >= 500
}
