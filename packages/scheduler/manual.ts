import type { Scheduler } from 'holdfast'

/** Nothing is sent or pulled unless the app asks: by sync, pull, a pager or an online-only write. */
export function manualScheduler(): Scheduler {
  return { start: () => ({ set() {}, stop() {} }) }
}
