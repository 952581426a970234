// The engine is SQLite3 Multiple Ciphers, which seals each page of the database and of its log with ChaCha20-Poly1305.
import sqlite3InitModule from '@evolu/sqlite-wasm'
import type { Database, Sqlite3Static } from '@sqlite.org/sqlite-wasm'

/** Loads the engine. It has the same API as the official build, and only its type declarations are older. */
export const initialise = sqlite3InitModule as unknown as () => Promise<Sqlite3Static>

/** Opens or creates an encrypted database on the file system `vfs`. `key` is 64 hexadecimal digits. */
export function openEncrypted({ oo1 }: Sqlite3Static, vfs: string, filename: string, key: string): Database {
  const database = new oo1.DB({ filename, flags: 'c', vfs: `multipleciphers-${vfs}` })
  // This build mistakes the usual form of a raw key, x'…', for a passphrase. Later builds could then not open the file.
  database.exec(`PRAGMA cipher = 'chacha20'; PRAGMA key = 'raw:${key}'`)
  return database
}

/** Where SQLite finds a database. */
interface Location {
  vfs: string
  filename: string
}

/** Writes an encrypted copy of a plain database, with the commits that are still in its log, and flushes it. */
export function copyEncrypted(sqlite3: Sqlite3Static, from: Location, to: Location, key: string): void {
  const plain = new sqlite3.oo1.DB({ ...from, flags: 'c' })
  try {
    // Neither file system has shared memory, and without that a log can be read only in exclusive locking mode.
    plain.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY')
    const target = `file:${encodeURIComponent(to.filename)}?vfs=multipleciphers-${to.vfs}&cipher=chacha20&key=raw:${key}`
    plain.exec({ sql: 'VACUUM INTO ?', bind: [target] })
  } finally {
    plain.close()
  }
  const copy = openEncrypted(sqlite3, to.vfs, to.filename, key)
  try {
    // Another version of SQLite has built the indexes, and versions round some numbers from JSON differently.
    copy.exec('PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; REINDEX')
  } finally {
    copy.close()
  }
}
