// The number of unsent writes is the one fact that is kept in plain text, so that it can be told without the secret.
import type { SqlExecutor } from '../sqlite/executor.js'

/** The file, inside an encrypted database's folder, that holds the number. */
export const UNSENT_FILE = 'unsent'

/**
 * Passes the file's new content to `write`. It always has the same length, so it needs no new space. This never throws,
 * because the commit before it has succeeded.
 */
export function recordUnsent(executor: SqlExecutor, write: (bytes: Uint8Array) => void): void {
  try {
    const [row] = executor.query('SELECT total(count) AS count FROM outbox_counts', [])
    write(new TextEncoder().encode(String(row?.count).padStart(12, '0')))
  } catch {
    // The client has not made its tables yet, or the disk is full. The next commit writes the number again.
  }
}

export function parseUnsent(text: string | undefined): number {
  return Number(text) || 0
}
