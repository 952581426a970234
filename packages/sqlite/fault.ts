/** A storage failure as plain data. An `Error` would lose its `code` when it is posted from a worker or another tab. */
export interface StorageFault {
  code: 'storage-full' | 'storage-corrupt' | 'storage-unavailable'
  detail: string
}

/** SQLite's primary result codes: https://sqlite.org/rescode.html */
export const SQLITE = { ERROR: 1, BUSY: 5, CORRUPT: 11, FULL: 13, CONSTRAINT: 19, NOTADB: 26 } as const

/** The `detail` to report when the browser lacks the storage that the database needs, or denies it to this page. */
export const REFUSED_BY_BROWSER =
  'the browser gives this page no file storage, as happens in private browsing or when site data is blocked; ' +
  'use a normal window, or pass `memory: true` to work without saving'

/** The names of the errors that a browser throws when it denies access to a lock or a file. */
const REFUSALS = ['SecurityError', 'NotAllowedError', 'NotSupportedError', 'UnknownError']

/** The primary result code of an error from libsql (`rawCode`) or from sqlite-wasm (`resultCode`), or else 0. */
export function resultCodeOf(error: unknown): number {
  const { rawCode, resultCode }: { rawCode?: number; resultCode?: number } = Object(error)
  return (rawCode ?? resultCode ?? 0) & 0xff
}

export function faultOf(error: unknown): StorageFault {
  const { name, code, message }: { name?: string; code?: unknown; message?: string } = Object(error)
  const result = resultCodeOf(error)
  const detail = message ?? String(error)
  if (result === SQLITE.FULL || name === 'QuotaExceededError' || code === 'ENOSPC' || code === 'EDQUOT') {
    return { code: 'storage-full', detail }
  }
  if (result === SQLITE.CORRUPT || result === SQLITE.NOTADB) return { code: 'storage-corrupt', detail }
  if (REFUSALS.includes(name ?? '')) {
    return { code: 'storage-unavailable', detail: `${REFUSED_BY_BROWSER}; it said: ${name}: ${detail}` }
  }
  return { code: 'storage-unavailable', detail }
}
