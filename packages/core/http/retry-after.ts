/** Caps Retry-After, so that a mistaken header cannot stop a client for longer than a day. */
const MAX_WAIT_MS = 24 * 60 * 60 * 1000

/**
 * How long Retry-After asks the client to wait. A date is measured from the response's Date header, if there is one.
 */
export function retryAfterMs(headers: Headers, now: number): number | undefined {
  const value = headers.get('retry-after')?.trim() ?? ''
  const wait = /^\d+(\.\d+)?$/.test(value)
    ? Number(value) * 1000
    : httpDate(value) - (httpDate(headers.get('date') ?? '') || now)
  return wait > 0 ? Math.min(Math.ceil(wait), MAX_WAIT_MS) : undefined
}

/** Parses an HTTP date. All three formats are in GMT, but the asctime format does not say so. */
function httpDate(text: string): number {
  if (!/\d\d:\d\d:\d\d/.test(text)) return Number.NaN
  return Date.parse(/\d\d:\d\d:\d\d \d{4}$/.test(text) ? `${text} GMT` : text)
}
