import type { Row } from 'holdfast'
import type { Live } from 'holdfast/react'
import { useState } from 'react'
import type { Positioned, Task } from '../../model.js'
import { useRows } from '../data/hooks.js'

interface TaskSearch {
  /** The text that `result` answers. It is empty if `result` has all the tasks. */
  search: string
  result: Live<Row<Task & Positioned>[]>
}

/**
 * The tasks that match a text, best first. Each keystroke starts a new query, so this keeps the last result until the
 * next one is ready. Otherwise the list would blink, and an open editor would lose what was typed into it.
 */
export function useTaskSearch(text: string): TaskSearch {
  const search = text.trim()
  const result = useRows('tasks', { search })
  const [last, setLast] = useState<TaskSearch>({ search, result })
  if (result.status === 'loading') return last
  if (result !== last.result) setLast({ search, result })
  return { search, result }
}
