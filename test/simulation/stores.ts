import type { Store } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'

const spare: Store[] = []

/** An empty store. Making tables and preparing statements would be a large part of a run, so stores are reused. */
export function borrowStore(): Store {
  return spare.pop() ?? sqlite({ name: 'simulation', memory: true })
}

/** Call it once every client is closed. Only the first account keeps its tables, since no fault meets its opening. */
export async function returnStore(store: Store): Promise<void> {
  const connection = await store.open('ann')
  const [tables = []] = await connection.read([{ sql: "SELECT name FROM sqlite_schema WHERE type = 'table'" }])
  await connection.commit(tables.map(({ name }) => ({ sql: `DELETE FROM ${name}` })))
  for (const id of (await connection.files?.list()) ?? []) await connection.files?.remove(id)
  await Promise.all([connection.close(), store.erase('bob')])
  spare.push(store)
}

/** A loop of promises would never let the event loop turn, so `spend` is asked before each read, and may stop it. */
export function metered(store: Store, spend: () => Promise<never> | undefined): Store {
  return {
    erase: (account) => store.erase(account),
    async open(account) {
      const connection = await store.open(account)
      return { ...connection, read: (statements) => spend() ?? connection.read(statements) }
    },
  }
}
