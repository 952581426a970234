import type { Problem } from 'holdfast'
import type { ReactNode } from 'react'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

/** Says why a row's changes were not sent, and offers to resend or discard them. `children` are further buttons. */
export function Rejection({ problem, children }: { problem: Problem; children?: ReactNode }): ReactNode {
  const { outbox } = useClient()
  return (
    <div className="problem rejection">
      <p>
        <strong>{headlineOf(problem)}</strong> {problem.error?.message}
      </p>
      {problem.reason === 'outcome-unknown' && (
        <p>Sending it again may apply it twice. Discarding it does not undo it there.</p>
      )}
      <div className="actions">
        {children}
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
