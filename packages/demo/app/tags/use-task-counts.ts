import type { Key } from 'holdfast'
import { useAggregate } from '../data/hooks.js'

/** How many tasks have each tag, or `undefined` until that has been read. A tag that no task has is left out. */
export function useTaskCounts(): Map<Key, number> | undefined {
  const { data: groups } = useAggregate('tasks', { groupBy: ['tags.*'] })
  return groups && new Map(groups.map(({ group, count }) => [group['tags.*'], count]))
}
