import type { Key, Operation } from 'holdfast'
import { useOutbox } from '../data/hooks.js'

/** For each row that has one, its first operation that waits for the user to decide. */
export function useStopped(): Map<Key, Operation> {
  const stopped = useOutbox().data?.filter(({ status }) => status === 'conflict' || status === 'permanent-failure')
  return new Map(stopped?.reverse().map((operation) => [operation.key, operation]))
}
