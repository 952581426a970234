/** Stops waiting for `work` when the signal aborts, whether or not the work itself stops. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort, { once: true })
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

/** Stops waiting for `work` after a time. */
export function withinMs<T>(work: Promise<T>, ms: number): Promise<T> {
  const late = new AbortController()
  const timer = setTimeout(() => late.abort(new DOMException(`No result within ${ms} ms.`, 'TimeoutError')), ms)
  return abortable(work, late.signal).finally(() => clearTimeout(timer))
}
