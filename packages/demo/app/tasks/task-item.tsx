import type { Key, Problem, Row } from 'holdfast'
import { Pencil, Trash2 } from 'lucide-react'
import { memo, type ReactNode, useRef } from 'react'
import { flushSync } from 'react-dom'
import type { Tag, Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { AddPhotos } from '../photos/add-photos.js'
import { PhotoList } from '../photos/photo-list.js'
import type { ShownPhoto } from '../photos/use-photos-by-task.js'
import { attempt } from '../shell/notice.js'
import { rowId } from '../shell/use-reveal.js'
import { Rejection } from '../sync/rejection.js'
import { StatusBadge } from '../sync/status-badge.js'
import { tagsAmong } from '../tags/tags-among.js'
import { type DeleteWithUndo, deleteButtonId } from '../undo/use-undo.js'
import { AdoptButton } from './adopt-button.js'
import { Conflict } from './conflict.js'
import { TaskEditor } from './task-editor.js'

interface TaskItemProps {
  row: Row<Task>
  /** All of the account's tags. */
  tags: Row<Tag>[]
  photos?: ShownPhoto[]
  problem?: Problem
  /** While the editor is open, the task as it was when it opened. */
  editing?: Row<Task>
  onDelete: DeleteWithUndo
  onEdit(row: Row<Task>): void
  onCloseEditor(key: Key): void
}

/** One task. Unchanged rows keep their identity, so a change to one task does not render the others. */
export const TaskItem = memo(function TaskItem({
  row,
  tags,
  photos,
  problem,
  editing,
  onDelete,
  onEdit,
  onCloseEditor,
}: TaskItemProps): ReactNode {
  const { tasks } = useClient().collections
  const editButton = useRef<HTMLButtonElement>(null)
  const { title, notes, done } = row.data
  const attached = tagsAmong(tags, row.data.tags)
  const hasTwoSides = problem?.reason === 'version' || problem?.reason === 'deleted'
  const mayExist = problem?.reason === 'outcome-unknown' && problem.operations[0]?.kind === 'create'

  function stopEditing(): void {
    flushSync(() => onCloseEditor(row.key))
    editButton.current?.focus()
  }

  return (
    <li className="task" id={rowId(row.key)} tabIndex={-1}>
      {editing ? (
        <TaskEditor row={editing} tags={tags} onClose={stopEditing} />
      ) : (
        <div className="task-line">
          <label>
            <input type="checkbox" checked={done} onChange={() => void attempt(tasks.update(row, { done: !done }))} />
            <span>
              <span className="task-title">{title}</span>
              {notes && <small>{notes}</small>}
              {attached.length > 0 && (
                <span className="task-tags">
                  <span className="visually-hidden">Tags:</span>
                  {attached.map(({ key, data }) => (
                    <span key={key} className="tag">
                      {data.name}
                    </span>
                  ))}
                </span>
              )}
            </span>
          </label>
          <StatusBadge status={row.sync.status} />
          <AddPhotos task={row} />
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
            id={deleteButtonId(row.key)}
            aria-label={`Delete ${title}`}
            onClick={() => onDelete(title, (options) => tasks.delete(row, options))}
          >
            <Trash2 />
          </button>
        </div>
      )}
      {photos && <PhotoList shown={photos} onDelete={onDelete} />}
      {problem && hasTwoSides && <Conflict problem={problem} tags={tags} />}
      {problem && !hasTwoSides && (
        <Rejection problem={problem}>{mayExist && <AdoptButton problem={problem} />}</Rejection>
      )}
    </li>
  )
})
