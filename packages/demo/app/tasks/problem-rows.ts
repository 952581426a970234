import type { Key, Problem, Row } from 'holdfast'
import type { Task } from '../../model.js'

/** Adds a row for each problem that the query has left out, so that the user is never asked about a hidden task. */
export function withProblemRows(rows: Row<Task>[], problems: Map<Key, Problem>): Row<Task>[] {
  const listed = new Set(rows.map(({ key }) => key))
  const missing = [...problems.values()].filter(({ key }) => !listed.has(key))
  return [...rows, ...missing.map(rowOf)]
}

function rowOf({ key, status, mine, theirs, base }: Problem): Row<Task> {
  return { key, data: (mine ?? theirs ?? base) as Task, sync: { status } }
}
