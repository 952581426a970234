/** Waits for a Web Lock, or until `signal` aborts, and resolves to the function that frees it. */
export function acquireLock(name: string, signal?: AbortSignal): Promise<() => void> {
  return new Promise((granted, reject) => {
    navigator.locks.request(name, { signal }, () => new Promise<void>((free) => granted(() => free()))).catch(reject)
  })
}

/** Waits for a Web Lock and holds it until `signal` aborts. Resolves to false if that happens first. */
export async function holdLock(name: string, signal: AbortSignal): Promise<boolean> {
  try {
    const free = await acquireLock(name, signal)
    if (signal.aborted) free()
    else signal.addEventListener('abort', free)
    return !signal.aborted
  } catch (error) {
    if (signal.aborted) return false
    throw error
  }
}
