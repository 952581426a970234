import type { Scheduler } from 'holdfast'

/** Nothing is sent or pulled until the app calls `sync` or `pull`, uses a pager, or makes an online-only write. */
export function manualScheduler(): Scheduler {
  return { start: () => ({ set() {}, stop() {} }) }
}
