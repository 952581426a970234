import { ServerError } from './errors.js'
import { problem } from './problem.js'

// RFC 9110, 8.8.3. A tag may hold a comma, so the list cannot be split on commas.
const TAG = '"[!#-~\\x80-\\xff]*"'
const STRONG_TAG = new RegExp(`^${TAG}$`)
const ANY_TAG = new RegExp(`(?:W/)?${TAG}`, 'g')
const SEPARATORS = /^[ \t,]*$/

/**
 * The response that refuses a write under If-Match, or undefined if it may go ahead. `etag` is the resource's
 * strong tag with its quotes, or undefined if the resource does not exist. `required` refuses a write with no If-Match.
 */
export function checkIfMatch(
  request: Request,
  etag: string | undefined,
  { required = false }: { required?: boolean } = {},
): Response | undefined {
  if (etag !== undefined && !STRONG_TAG.test(etag)) {
    throw new ServerError('invalid-config', 'Pass a strong entity tag with its quotes, such as "7".')
  }
  const header = request.headers.get('If-Match')
  if (header === null) {
    return required ? problem(428, 'if-match-missing', 'Send the ETag that you last read in If-Match.') : undefined
  }
  const tags = parseTags(header)
  if (!tags) return problem(400, 'if-match-invalid', 'Send * or entity tags with their quotes, such as "7".')
  if (etag !== undefined && (header === '*' || tags.includes(etag))) return undefined
  if (tags.includes(`W/${etag}`)) {
    return problem(412, 'etag-weak', 'A weak tag never matches. A compressing proxy may have added the W/.')
  }
  return problem(412, 'etag-stale', 'The resource has changed. Read it again, and send its new ETag.')
}

function parseTags(header: string): string[] | undefined {
  if (header === '*') return []
  return SEPARATORS.test(header.replace(ANY_TAG, '')) ? (header.match(ANY_TAG) ?? undefined) : undefined
}
