import type { AttemptError, ErrorCategory } from 'holdfast/machines'
import { HoldfastError, type Intent, isPlainObject, type Verdict } from '../model/index.js'
import { isRedirect, redirectMessage } from './redirects.js'
import type { Answer, Silence } from './transport.js'

/** How one request ended. `gone`: the row that it names does not exist. */
export type Reply =
  | { verdict: 'confirmed'; answer: Answer }
  | {
      verdict: Exclude<Verdict, 'confirmed'> | 'gone' | 'aborted'
      error: AttemptError
      answer?: Answer
      retryAt?: number
      /**
       * This refusal does not show whether an earlier attempt was applied, as when the bytes differed or a whole batch
       * failed.
       */
      keepsDoubt?: boolean
    }

export type Failure = Exclude<Reply, { verdict: 'confirmed' }>

/** These statuses say that the request itself is wrong, so it is not retried even if the response has a Retry-After. */
const NEVER_TEMPORARY = [400, 404, 405, 410, 415, 422]

/** An error's body is stored with its operation, so a large one is left out. */
const MAX_ERROR_CHARACTERS = 65_536

/** The reply for a request that got no response. */
export function replyToSilence({ failure, neverLeft, pluginFault }: Silence): Reply {
  const category = failure === 'timeout' ? 'timeout' : 'network'
  const message = {
    network: 'The server could not be reached.',
    timeout: 'The server did not answer in time.',
    aborted: 'The request was cancelled.',
  }
  const verdict = neverLeft ? 'retry' : failure === 'aborted' ? 'aborted' : 'unknown'
  if (pluginFault) return { verdict, error: { category: 'configuration', message: pluginFault } }
  return { verdict, error: { category, message: message[failure] } }
}

/** Turns a response into a reply. The status decides the verdict, unless the remote has given an `override`. */
export function replyTo(answer: Answer, kind: Intent['kind'], override?: Verdict): Reply {
  const byStatus = verdictOf(answer, kind)
  const isUnexpectedPage = answer.isPage && (byStatus === 'confirmed' || byStatus === 'gone')
  if (!override && (isRedirect(answer) || isUnexpectedPage || answer.status === 511)) {
    const message = isRedirect(answer)
      ? redirectMessage(answer)
      : 'A web page came in place of the answer. A login page or a captive portal may be in the way.'
    return {
      verdict: 'unknown',
      answer,
      error: { category: 'intercepted', message, httpStatus: answer.status || undefined },
    }
  }
  const verdict = override ?? byStatus
  return verdict === 'confirmed' ? { verdict, answer } : { verdict, answer, error: errorOf(answer, verdict) }
}

function verdictOf({ status, headers, meansGone }: Answer, kind: Intent['kind']): Verdict | 'gone' {
  if (meansGone) return 'gone'
  if (status >= 200 && status < 300) return 'confirmed'
  if (status === 401) return 'auth'
  if (status === 409) return 'business-conflict'
  if (status === 412) return 'version-conflict'
  if (status === 410 && (kind === 'list' || kind === 'changes')) return 'cursor-expired'
  if ((status === 404 || status === 410) && ['update', 'delete', 'get'].includes(kind)) return 'gone'
  if ([408, 421, 425, 429, 501].includes(status)) return 'retry'
  // A 503 without Retry-After may come from a proxy that gave up after the API had done the work, so it stays
  // 'unknown'.
  const isRefusal = status < 500 && !NEVER_TEMPORARY.includes(status)
  if ((status === 503 || isRefusal) && headers.has('retry-after')) return 'retry'
  return status >= 500 ? 'unknown' : 'rejected'
}

function errorOf({ status, body }: Answer, verdict: Failure['verdict']): AttemptError {
  const category = categoryOf(status, verdict)
  const fallback = `The server answered ${status}.`
  // The body of an authentication error may quote the credentials, so it is not kept.
  if (category === 'auth') return { category, message: fallback, httpStatus: status }
  const kept = (JSON.stringify(body)?.length ?? 0) <= MAX_ERROR_CHARACTERS ? body : undefined
  // A conflict may be answered with the row itself, whose `title` is no message.
  const isRow =
    category === 'conflict' &&
    isPlainObject(kept) &&
    'id' in kept &&
    !('detail' in kept || 'message' in kept || 'error' in kept)
  // RFC 9457's fields first, then what other APIs use.
  const reasons = isPlainObject(kept) && !isRow ? [kept.detail, kept.title, kept.message, kept.reason, kept.error] : []
  const message = reasons.find((reason): reason is string => typeof reason === 'string' && reason !== '') ?? fallback
  return { category, message, httpStatus: status, body: kept }
}

function categoryOf(status: number, verdict: Failure['verdict']): ErrorCategory {
  if (verdict === 'auth') return 'auth'
  if (verdict === 'version-conflict' || verdict === 'business-conflict') return 'conflict'
  if (verdict !== 'retry' && verdict !== 'unknown') return 'rejected'
  if (status === 408) return 'timeout'
  return status === 429 || status === 403 ? 'rate-limited' : 'server'
}

/** Whether the request failed to reach the API, so that other requests would fail too. */
export function isUnreachable(reply: Reply): boolean {
  if (reply.verdict === 'confirmed' || reply.verdict === 'aborted') return false
  const { category } = reply.error
  return category === 'intercepted' || (!reply.answer && ['network', 'timeout', 'configuration'].includes(category))
}

/** The server marked this as the stored answer to an earlier request with the same idempotency key. */
export function isReplayed(answer: Answer | undefined): boolean {
  const marks = ['idempotent-replayed', 'idempotency-replayed'].map((name) => answer?.headers.get(name))
  return marks.some((mark) => mark?.toLowerCase() === 'true')
}

export function requestFailed(
  subject: string,
  { message, httpStatus, body, fields }: AttemptError,
  operationId?: string,
): HoldfastError {
  return new HoldfastError('request-failed', `${subject}: ${message}`, { httpStatus, body, fields, operationId })
}
