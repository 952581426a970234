import type { Key, Problem, Row } from 'holdfast'

/** Adds a row for each problem that the query has left out, so that the user is never asked about a hidden row. */
export function withProblemRows<T>(rows: Row<T>[], problems: Map<Key, Problem>): Row<T>[] {
  const listed = new Set(rows.map(({ key }) => key))
  const missing = [...problems.values()].filter(({ key }) => !listed.has(key))
  return [...rows, ...missing.map(rowOf<T>)]
}

function rowOf<T>({ key, status, mine, theirs, base }: Problem): Row<T> {
  return { key, data: (mine ?? theirs ?? base) as T, sync: { status } }
}
