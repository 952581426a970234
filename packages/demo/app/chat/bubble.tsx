import type { Problem, Row } from 'holdfast'
import { memo, type ReactNode } from 'react'
import type { Message } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { Rejection } from '../sync/rejection.js'
import { StatusBadge } from '../sync/status-badge.js'

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' })

/** One message. It keeps its key when the server places it, so the same element moves. */
export const Bubble = memo(function Bubble({ row, problem }: { row: Row<Message>; problem?: Problem }): ReactNode {
  const { account } = useClient()
  const { text, author = account, sequence, sentAt } = row.data
  return (
    <li className={`bubble ${author === account ? 'own' : ''} ${sentAt ? '' : 'unsent'}`} tabIndex={-1}>
      <p>{text}</p>
      {sentAt ? (
        <small>
          <span className="author">{author}</span> · <time dateTime={sentAt.toISOString()}>{clock.format(sentAt)}</time>{' '}
          · #{sequence}
        </small>
      ) : (
        <StatusBadge status={row.sync.status} />
      )}
      {problem && <Rejection problem={problem} />}
    </li>
  )
})
