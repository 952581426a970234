import { join } from 'node:path'
import type { Connection } from 'holdfast'
import { digest } from '../digest.js'
import { Session } from '../session.js'
import type { DatabaseFile } from './database-file.js'
import { tryLock, waitForLock } from './file-lock.js'
import type { OpenDatabase } from './libsql.js'

const POLL_MS = 50

/** Processes share nothing but the folder, so each polls it for commits, a vacant lead and its own removal. */
export function fileConnection(open: OpenDatabase, folder: string, file: DatabaseFile): Connection {
  const session = new Session()
  let seenVersion: unknown
  let freeLead: (() => void) | undefined
  let released = false

  function assertOpen(): void {
    if (!session.closed.aborted && file.isErased()) {
      session.revoke()
      release()
    }
    session.closed.throwIfAborted()
  }

  function poll(): void {
    try {
      assertOpen()
      if (!freeLead) {
        freeLead = tryLock(open, join(folder, 'leader.lock'))
        if (freeLead) session.leadership.begin()
      }
      const version = file.version()
      if (version !== seenVersion) session.ring()
      seenVersion = version
    } catch {
      // Nobody awaits a poll. The next one tries again, and a lasting fault rejects the next call.
    }
  }

  function release(): void {
    if (released) return
    released = true
    clearInterval(timer)
    file.close()
    freeLead?.()
  }

  const timer = setInterval(poll, POLL_MS).unref()
  poll()

  return session.connect({
    run(batch) {
      assertOpen()
      return file.run(batch)
    },
    acquire: (name) =>
      waitForLock(() => {
        assertOpen()
        return tryLock(open, join(folder, `${digest(name)}.lock`))
      }),
    // Nothing evicts a file.
    persist: async () => true,
    release,
  })
}
