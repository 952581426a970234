const watched = new WeakMap<AbortSignal, Set<() => void>>()

/**
 * Calls `listener` when the signal aborts, and returns the function that stops listening. A client's requests all
 * share one signal, and Node warns of a leak at its eleventh listener, so the signal itself gets only one.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = watched.get(signal) ?? new Set()
  watched.set(signal, listeners.add(listener))
  signal.addEventListener('abort', notify)
  return () => {
    listeners.delete(listener)
    if (listeners.size === 0) signal.removeEventListener('abort', notify)
  }
}

function notify(this: AbortSignal): void {
  for (const listener of watched.get(this) ?? []) listener()
}
