import type { Operation } from 'holdfast'
import type { ReactNode } from 'react'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

/** Why a write has stopped, and the two ways on. What the user typed stays until they choose. */
export function Rejection({ operation }: { operation: Operation }): ReactNode {
  const { outbox } = useClient()
  const resend = (): Promise<void> => (operation.conflict ? outbox.resolve(operation, 'mine') : outbox.retry(operation))
  return (
    <div className="rejection">
      <p>
        {operation.conflict?.reason === 'outcome-unknown'
          ? 'The server may already have this change.'
          : operation.error?.message}
      </p>
      <div className="actions">
        <button type="button" onClick={() => void attempt(resend())}>
          Send again
        </button>
        <button type="button" onClick={() => void attempt(outbox.discard(operation))}>
          Discard
        </button>
      </div>
    </div>
  )
}
