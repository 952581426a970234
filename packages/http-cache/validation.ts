import { parseHttpDate } from './fields/http-date.js'
import type { Head, StoredResponse } from './stored-response.js'

/** These describe the bytes that are held, which a 304 does not change (RFC 9111 §3.2). */
const OF_THE_BODY = new Set(['content-encoding', 'content-length', 'content-range', 'etag'])

/** The fields that ask the server whether a stored response still stands (RFC 9111 §4.3.1). */
export function conditionsFor(stored: StoredResponse): [name: string, value: string][] {
  // Across origins they would cause a preflight that the server may refuse. The browser's own cache asks instead.
  if (stored.type === 'cors') return []

  const headers = new Headers(stored.headers)
  const etag = headers.get('etag')
  const modified = headers.get('last-modified')
  const conditions: [string, string][] = etag ? [['if-none-match', etag]] : []
  // Dates count whole seconds, so one from the second of the response cannot tell a later change in that second.
  const sentAt = parseHttpDate(headers.get('date')) ?? stored.freshness.receivedAt - 1000
  if (modified && (parseHttpDate(modified) ?? sentAt) < sentAt) conditions.push(['if-modified-since', modified])
  return conditions
}

/** The stored head as a 304 updates it. undefined if the 304 is about another representation. */
export function freshen(stored: StoredResponse, update: Headers): Head | undefined {
  const headers = new Headers(stored.headers)
  const [held, confirmed] = [headers, update].map((fields) => fields.get('etag')?.replace(/^W\//, ''))
  if (held && confirmed && held !== confirmed) return undefined

  const changes = [...update].filter(([name]) => !OF_THE_BODY.has(name))
  // The old Date and Age would make the response as old as it was before.
  for (const name of ['date', 'age', ...changes.map(([name]) => name)]) headers.delete(name)
  for (const [name, value] of changes) headers.append(name, value)
  return { status: stored.status, statusText: stored.statusText, type: stored.type, headers }
}
