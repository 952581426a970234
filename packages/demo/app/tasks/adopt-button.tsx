import type { Problem } from 'holdfast'
import type { ReactNode } from 'react'
import type { Task } from '../../model.js'
import { useClient, useRows } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

/**
 * For a new task whose outcome is unknown. If the server did make it, a pull has brought it as a second task with the
 * title that was sent. Adopting that task joins the two, and keeps the edits and photos that were added since.
 */
export function AdoptButton({ problem }: { problem: Problem }): ReactNode {
  const { outbox } = useClient()
  const sent = problem.operations[0]?.payload as Task
  const { data: sameTitle } = useRows('tasks', { where: { title: sent.title }, orderBy: { position: 'desc' } })
  const id = sameTitle?.find((row) => row.id !== undefined)?.id
  if (id === undefined) return null
  return (
    <button type="button" onClick={() => void attempt(outbox.settle(problem, { adopt: id }))}>
      Same as the synced “{sent.title}”
    </button>
  )
}
