import { ServerError } from './errors.js'

/** The database that holds both the API's data and the idempotency keys. */
export interface Store {
  /** Commits if `work` resolves, and rolls back if it rejects. */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>
}

/** One open transaction. It refuses every call once its work has ended. */
export interface Transaction {
  /** Runs one statement, with `params` bound to $1, $2 and so on, and returns its rows. */
  query<Row = Record<string, unknown>>(sql: string, params?: unknown[]): Promise<Row[]>
  /** Holds the named lock until this transaction ends. False, at once, if another transaction holds it. */
  tryLock(name: string): Promise<boolean>
}

/** Lends `tx` for the length of `work`: a later statement would land in another request's transaction. */
export async function lend<T>(tx: Transaction, work: (tx: Transaction) => Promise<T>): Promise<T> {
  let ended = false
  const open = (): Transaction => {
    if (!ended) return tx
    throw new ServerError('transaction-ended', 'The transaction has ended. Await every query before returning.')
  }
  try {
    return await work({
      query: async (sql, params) => open().query(sql, params),
      tryLock: async (name) => open().tryLock(name),
    })
  } finally {
    ended = true
  }
}

/** The error for work that went on after the database had given up its transaction. */
export function abortedError(): ServerError {
  return new ServerError(
    'transaction-ended',
    'A statement failed and the database rolled the transaction back. Let that error propagate, or use a SAVEPOINT.',
  )
}
