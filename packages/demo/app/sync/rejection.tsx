import type { Problem } from 'holdfast'
import type { ReactNode } from 'react'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

/** Why a row's changes have stopped, and the two ways on. What the user typed stays until they choose. */
export function Rejection({ problem }: { problem: Problem }): ReactNode {
  const { outbox } = useClient()
  return (
    <div className="problem rejection">
      <p>
        <strong>{headlineOf(problem)}</strong> {problem.error?.message}
      </p>
      <div className="actions">
        <button type="button" onClick={() => void attempt(outbox.settle(problem, 'mine'))}>
          Send again
        </button>
        <button type="button" onClick={() => void attempt(outbox.settle(problem, 'theirs'))}>
          Discard
        </button>
      </div>
    </div>
  )
}

/** A row that the user deleted is on screen again while it has a problem, so the card says what is still to be sent. */
function headlineOf({ kind, reason }: Problem): string {
  if (reason === 'outcome-unknown') return 'The server may already have this change.'
  return kind === 'delete' ? 'Your delete did not go through.' : 'Your change did not go through.'
}
