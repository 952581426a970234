import { MAX_TIMER_MS, type Scheduler } from '../model/index.js'

/** The default: sends at once, backs off on timers, and wakes when the page comes online or into view. */
export function timerScheduler(): Scheduler {
  return {
    start(wake) {
      const listening = new AbortController()
      const { signal } = listening
      let timer: ReturnType<typeof setTimeout> | undefined

      // Node and workers have no page, so they get no hints.
      const page: Document | undefined = globalThis.document
      page?.defaultView?.addEventListener('online', () => wake('hint'), { signal })
      page?.addEventListener('visibilitychange', () => page.hidden || wake('hint'), { signal })

      return {
        set(delayMs) {
          clearTimeout(timer)
          if (delayMs !== undefined && !signal.aborted)
            timer = setTimeout(() => wake('due'), Math.min(delayMs, MAX_TIMER_MS))
        },
        stop() {
          clearTimeout(timer)
          listening.abort()
        },
        seemsOffline: () => globalThis.navigator?.onLine === false,
      }
    },
  }
}
