import type { ReactNode } from 'react'
import { useAggregate } from '../data/hooks.js'

/** How many tasks are done or, during a search, how many were `found`. */
export function TaskTotals({ found }: { found?: number }): ReactNode {
  const { data: groups = [] } = useAggregate('tasks', { groupBy: ['done'] })
  const total = groups.reduce((sum, { count }) => sum + count, 0)
  const done = groups.find(({ group }) => group.done)?.count ?? 0
  return (
    <p className="muted task-totals">
      {found === undefined && total > 0 && `${done} of ${total} done`}
      <span role="status" aria-label="Search status">
        {found !== undefined && `${found} found`}
      </span>
    </p>
  )
}
