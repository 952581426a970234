/** A mistaken header must not silence a client for longer than this. */
const MAX_WAIT_MS = 24 * 60 * 60 * 1000

/** How long the server asks us to wait. A date counts from the server's own clock, if it shows it. */
export function retryAfterMs(headers: Headers, now: number): number | undefined {
  const value = headers.get('retry-after')?.trim() ?? ''
  const wait = /^\d+(\.\d+)?$/.test(value)
    ? Number(value) * 1000
    : httpDate(value) - (httpDate(headers.get('date') ?? '') || now)
  return wait > 0 ? Math.min(Math.ceil(wait), MAX_WAIT_MS) : undefined
}

/** All three forms are in GMT, though the oldest does not say so. */
function httpDate(text: string): number {
  if (!/\d\d:\d\d:\d\d/.test(text)) return Number.NaN
  return Date.parse(/\d\d:\d\d:\d\d \d{4}$/.test(text) ? `${text} GMT` : text)
}
