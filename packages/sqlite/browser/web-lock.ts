/** Waits for a Web Lock, or until `signal` aborts, and resolves to the function that frees it. */
export function acquireLock(name: string, signal?: AbortSignal): Promise<() => void> {
  return new Promise((granted, reject) => {
    navigator.locks.request(name, { signal }, () => new Promise<void>((free) => granted(() => free()))).catch(reject)
  })
}

/** Waits for a Web Lock and holds it until `signal` aborts. Resolves to false if that happens first. */
export async function holdLock(name: string, signal: AbortSignal): Promise<boolean> {
  try {
    signal.addEventListener('abort', await acquireLock(name, signal))
    return true
  } catch (error) {
    if (signal.aborted) return false
    throw error
  }
}
