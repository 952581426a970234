import { createKeysTable } from './keys-table.js'
import { abortedError, lend, type Store, type Transaction } from './store.js'

/** The part of a `pg` client that the store uses. */
interface PoolClient {
  query(sql: string, params?: unknown[]): Promise<{ command: string; rows: unknown[] }>
  on(event: 'error', listener: () => void): unknown
  off(event: 'error', listener: () => void): unknown
  release(destroy?: boolean): void
}

/** A store on a `pg` Pool, which any number of server instances may share. The pool stays yours to end. */
export async function postgresStore(pool: { connect(): Promise<PoolClient> }): Promise<Store> {
  const store: Store = { transaction: async (work) => transact(await pool.connect(), work) }
  await store.transaction(async (tx) => {
    // IF NOT EXISTS still fails when two instances start at the same moment.
    await tx.query("SELECT pg_advisory_xact_lock(hashtextextended('holdfast:create', 0))")
    await createKeysTable(tx)
  })
  return store
}

async function transact<T>(client: PoolClient, work: (tx: Transaction) => Promise<T>): Promise<T> {
  let broken = false
  const markBroken = (): void => {
    broken = true
  }
  // The pool does not listen to a client that it has lent out, so a dropped connection would end the process.
  client.on('error', markBroken)
  try {
    await client.query('BEGIN')
    const result = await lend(transactionOn(client), work)
    // PostgreSQL answers the COMMIT of a failed transaction with ROLLBACK, not with an error.
    const { command } = await client.query('COMMIT')
    if (command !== 'COMMIT') throw abortedError()
    return result
  } catch (error) {
    await client.query('ROLLBACK').catch(markBroken)
    throw error
  } finally {
    client.off('error', markBroken)
    client.release(broken)
  }
}

function transactionOn(client: PoolClient): Transaction {
  const query = async <Row>(sql: string, params?: unknown[]) => (await client.query(sql, params)).rows as Row[]
  return {
    query,
    // The lock dies with the connection, so a killed server leaves no key stuck in progress.
    async tryLock(name) {
      const sql = 'SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0)) AS locked'
      const [row] = await query<{ locked: boolean }>(sql, [name])
      return row?.locked === true
    },
  }
}
