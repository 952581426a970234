import type { QueueEntry, QueueTransaction, RequestQueue } from './request-queue.js'
import { type RequestLimits, type StoredResponse, sendRequest } from './send-request.js'

/** How the service worker authenticates its requests. Nothing that these functions return is stored. */
export interface WorkerAuth {
  /** Called before each request. Return undefined if the account is not signed in: its requests are then not sent. */
  headers?(account: string): Record<string, string> | undefined | Promise<Record<string, string> | undefined>
  /** For cookie sessions: returns the account that is signed in now. Only that account's requests are sent. */
  whoami?(): Promise<string | undefined>
}

/** A gateway returns these statuses when the API is down, so the remaining requests would fail too. */
const GATEWAY_FAILURES = [502, 503, 504]

/** Tries each request in an account's queue once. Rejects if trying again later could succeed. */
export async function sendQueuedRequests(queue: RequestQueue, options: WorkerAuth & RequestLimits): Promise<void> {
  const { account } = queue
  const entries = (await queue.transactIfExists((transaction) => transaction.all())) ?? []
  const due = entries.filter(maySend)
  if (due.length === 0 || entries.some(({ answer }) => answer && mustWaitForPage(answer))) return
  if (options.whoami && (await options.whoami()) !== account) return

  let failure: Error | undefined
  for (const { parcel } of due) {
    // Call `headers` outside the queue's lock, so that a page that needs the lock never waits for the app's code.
    const credentials = options.headers ? await options.headers(account) : {}
    if (!credentials) return
    const authHeaders = new Headers(credentials)
    const answer = await queue.transactIfExists((transaction) =>
      sendEntry(transaction, parcel.operationId, authHeaders, options),
    )
    if (!answer) continue
    if (mustWaitForPage(answer)) return
    if (isTransient(answer)) failure = new Error(`The server answered ${answer.status}.`)
    if (GATEWAY_FAILURES.includes(answer.status)) break
  }
  if (failure) throw failure
}

async function sendEntry(
  transaction: QueueTransaction,
  id: string,
  credentials: Headers,
  limits: RequestLimits,
): Promise<StoredResponse | undefined> {
  // Read the entry again, because a page may have recalled or removed it since the queue was listed.
  const entry = await transaction.get(id)
  if (!entry || !maySend(entry)) return undefined
  // Store the attempt before sending. The browser can stop the service worker at any moment, and the page must still
  // learn that the request may have reached the server.
  const counted = { ...entry, attempts: entry.attempts + 1, answer: undefined }
  await transaction.save([counted])
  const answer = await sendRequest(entry.parcel, credentials, limits)
  await transaction.save([{ ...counted, answer, isFinished: !answer || !isTransient(answer) }])
  return answer
}

function maySend({ parcel, attempts, heldAt, isFinished, isRecalled }: QueueEntry): boolean {
  if (isFinished || isRecalled) return false
  if (attempts === 0 && !parcel.maybeApplied) return true
  const now = Date.now()
  // If the clock has been set back, the age of the idempotency key is unknown, so do not repeat the request.
  return parcel.repeatableUntil === Number.POSITIVE_INFINITY || (now >= heldAt && now < parcel.repeatableUntil)
}

/**
 * Whether sending must stop until a page takes over. Only a page can refresh a token after a 401. And only a page can
 * wait as long as the server asks, because the browser's own retries ignore Retry-After.
 */
function mustWaitForPage({ status, headers }: StoredResponse): boolean {
  return status === 401 || status === 429 || (status >= 400 && new Headers(headers).has('retry-after'))
}

function isTransient({ status }: StoredResponse): boolean {
  return status === 408 || status === 421 || status === 425 || status >= 500
}
