import { setTimeout } from 'node:timers/promises'
import { resultCodeOf, SQLITE } from '../fault.js'
import type { OpenDatabase } from './libsql.js'

const RETRY_MS = 10

/**
 * Takes a lock across processes, if it is free, and returns the function that frees it. The lock is an exclusive
 * transaction on an empty database, which the operating system ends if the process dies.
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

/** Repeats `attempt` until it has the lock. Somebody awaits the result, so this wait keeps the process alive. */
export async function waitForLock(attempt: () => (() => void) | undefined): Promise<() => void> {
  for (;;) {
    const free = attempt()
    if (free) return free
    await setTimeout(RETRY_MS)
  }
}
