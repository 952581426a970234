import { isTranslatedSessionMessage } from './django-translations.js'
import { valueAt } from './json-path.js'

/** What the built-in authentication classes say when they cannot tell who the user is. */
export const SESSION_MESSAGES: string[] = [
  'Authentication credentials were not provided.',
  'Incorrect authentication credentials.',
  'Invalid token.',
  'Invalid username/password.',
  'User inactive or deleted.',
]

/** A body has a code only if the project's exception handler adds it. The last one is Simple JWT's. */
const SESSION_CODES: unknown[] = ['not_authenticated', 'authentication_failed', 'token_not_valid']

/**
 * Django REST Framework answers a dead session with 403 if its first authentication class is SessionAuthentication, as
 * it is by default. A refused permission is a 403 too, with any message that the project likes. So a 403 is a dead
 * session only if its body is known to mean that.
 */
export function isDeadDjangoSession({ status, body }: { status: number; body: unknown }): boolean {
  if (status !== 403) return false
  if (SESSION_CODES.includes(valueAt(body, 'code'))) return true
  const detail = valueAt(body, 'detail')
  if (typeof detail !== 'string') return false
  // The prefix of a CSRF failure is never translated.
  return detail.startsWith('CSRF Failed') || SESSION_MESSAGES.includes(detail) || isTranslatedSessionMessage(detail)
}
