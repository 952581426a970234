import type { Operation, Row } from 'holdfast'
import { Pencil, Trash2 } from 'lucide-react'
import { memo, type ReactNode, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import type { Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'
import { Rejection } from '../sync/rejection.js'
import { StatusBadge } from '../sync/status-badge.js'
import { Conflict } from './conflict.js'
import { TaskEditor } from './task-editor.js'

/** One task. Unchanged rows keep their identity, so it renders only when its own row or operation changes. */
export const TaskItem = memo(function TaskItem({ row, stopped }: { row: Row<Task>; stopped?: Operation }): ReactNode {
  const { tasks } = useClient().collections
  const [isEditing, setEditing] = useState(false)
  const editButton = useRef<HTMLButtonElement>(null)
  const { title, notes, done } = row.data
  const hasTwoSides = stopped?.conflict?.reason === 'version' || stopped?.conflict?.reason === 'deleted'

  function stopEditing(): void {
    flushSync(() => setEditing(false))
    editButton.current?.focus()
  }

  return (
    <li className="task">
      {isEditing ? (
        <TaskEditor row={row} onClose={stopEditing} />
      ) : (
        <div className="task-line">
          <label>
            <input
              type="checkbox"
              checked={done}
              onChange={() => void attempt(tasks.update(row.key, { done: !done }))}
            />
            <span>
              <span className="task-title">{title}</span>
              {notes && <small>{notes}</small>}
            </span>
          </label>
          <StatusBadge status={row.sync.status} />
          <button
            type="button"
            className="icon"
            aria-label={`Edit ${title}`}
            ref={editButton}
            onClick={() => setEditing(true)}
          >
            <Pencil />
          </button>
          <button
            type="button"
            className="icon"
            aria-label={`Delete ${title}`}
            onClick={() => void attempt(tasks.delete(row.key))}
          >
            <Trash2 />
          </button>
        </div>
      )}
      {stopped && (hasTwoSides ? <Conflict operation={stopped} /> : <Rejection operation={stopped} />)}
    </li>
  )
})
