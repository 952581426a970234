import type { Key, Problem, Row } from 'holdfast'
import { Pencil, Trash2 } from 'lucide-react'
import { memo, type ReactNode, useRef } from 'react'
import { flushSync } from 'react-dom'
import type { Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'
import { Rejection } from '../sync/rejection.js'
import { StatusBadge } from '../sync/status-badge.js'
import { Conflict } from './conflict.js'
import { TaskEditor } from './task-editor.js'

interface TaskItemProps {
  row: Row<Task>
  problem?: Problem
  /** While the editor is open, the task as it was when it opened. */
  editing?: Row<Task>
  onEdit(row: Row<Task>): void
  onCloseEditor(key: Key): void
}

/** One task. Unchanged rows keep their identity, so it renders only when its own row or problem changes. */
export const TaskItem = memo(function TaskItem({
  row,
  problem,
  editing,
  onEdit,
  onCloseEditor,
}: TaskItemProps): ReactNode {
  const { tasks } = useClient().collections
  const editButton = useRef<HTMLButtonElement>(null)
  const { title, notes, done } = row.data
  const hasTwoSides = problem?.reason === 'version' || problem?.reason === 'deleted'

  function stopEditing(): void {
    flushSync(() => onCloseEditor(row.key))
    editButton.current?.focus()
  }

  return (
    <li className="task">
      {editing ? (
        <TaskEditor row={editing} onClose={stopEditing} />
      ) : (
        <div className="task-line">
          <label>
            <input type="checkbox" checked={done} onChange={() => void attempt(tasks.update(row, { done: !done }))} />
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
            onClick={() => onEdit(row)}
          >
            <Pencil />
          </button>
          <button
            type="button"
            className="icon"
            aria-label={`Delete ${title}`}
            onClick={() => void attempt(tasks.delete(row))}
          >
            <Trash2 />
          </button>
        </div>
      )}
      {problem && (hasTwoSides ? <Conflict problem={problem} /> : <Rejection problem={problem} />)}
    </li>
  )
})
