import type { Transaction } from 'holdfast/server'

export async function createCountersTable(tx: Transaction): Promise<void> {
  await tx.query('CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL)')
}

/**
 * Takes the next number, and locks the counter until the transaction ends. Numbers therefore commit in order, which
 * a change feed depends on: with a database sequence, 8 can commit before 7, and a reader at 8 never sees 7.
 */
export async function nextNumber(tx: Transaction, name: string): Promise<number> {
  await tx.query(
    'INSERT INTO counters (name, value) VALUES ($1, 1) ON CONFLICT (name) DO UPDATE SET value = counters.value + 1',
    [name],
  )
  return lastNumber(tx, name)
}

export async function lastNumber(tx: Transaction, name: string): Promise<number> {
  const [counter] = await tx.query<{ value: number }>('SELECT value FROM counters WHERE name = $1', [name])
  return counter?.value ?? 0
}
