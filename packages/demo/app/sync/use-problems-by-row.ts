import type { Key, Problem } from 'holdfast'
import { useProblems } from '../data/hooks.js'

/** The problems of one collection, by the key of their row. A row has at most one. */
export function useProblemsByRow(collection: 'tasks' | 'tags' | 'messages'): Map<Key, Problem> {
  return new Map(useProblems({ collection }).data?.map((problem) => [problem.key, problem]))
}
