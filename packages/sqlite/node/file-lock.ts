import { setTimeout } from 'node:timers/promises'
import { resultCodeOf, SQLITE } from '../fault.js'
import type { OpenDatabase } from './libsql.js'

const RETRY_MS = 10

/**
 * Tries to take a lock that works across processes. Returns the function that frees it, or undefined if it is taken.
 * The lock is an exclusive transaction on an empty database, so the operating system frees it if the process dies.
 */
export function tryLock(open: OpenDatabase, path: string): (() => void) | undefined {
  const file = open(path)
  try {
    file.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
  } catch (error) {
    file.close()
    if (resultCodeOf(error) === SQLITE.BUSY) return undefined
    throw error
  }
  return () => {
    file.exec('ROLLBACK')
    file.close()
  }
}

/** Repeats `attempt` until it gets the lock. The timer keeps the process alive, because a caller awaits the result. */
export async function waitForLock(attempt: () => (() => void) | undefined): Promise<() => void> {
  for (;;) {
    const free = attempt()
    if (free) return free
    await setTimeout(RETRY_MS)
  }
}
