import type { Row } from 'holdfast'
import { Plus, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { MAX_TAG_LENGTH, type Tag } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { Composer } from '../shell/composer.js'
import { rowId, useReveal } from '../shell/use-reveal.js'
import { withProblemRows } from '../sync/problem-rows.js'
import { Rejection } from '../sync/rejection.js'
import { StatusBadge } from '../sync/status-badge.js'
import { useProblemsByRow } from '../sync/use-problems-by-row.js'
import { type DeleteWithUndo, deleteButtonId } from '../undo/use-undo.js'
import { useTaskCounts } from './use-task-counts.js'

/** The account's tags and how many tasks have each, with the controls that make and delete them. */
export function TagBar({ rows, onDelete }: { rows: Row<Tag>[]; onDelete: DeleteWithUndo }): ReactNode {
  const { tags } = useClient().collections
  const problems = useProblemsByRow('tags')
  const counts = useTaskCounts()
  const reveal = useReveal()

  async function add(name: string): Promise<void> {
    if (rows.some(({ data }) => data.name.toLowerCase() === name.toLowerCase()))
      throw new Error(`There is already a tag named ${name}.`)
    const { key } = await tags.create({ name })
    reveal(key)
  }

  return (
    <div className="tag-bar">
      <ul aria-label="Tags">
        {withProblemRows(rows, problems).map((row) => {
          const problem = problems.get(row.key)
          return (
            <li key={row.key} id={rowId(row.key)} tabIndex={-1}>
              <span className="tag">
                <span className="tag-name">{row.data.name}</span>
                {counts && <TaskCount count={counts.get(row.key) ?? 0} />}
                {row.sync.status !== 'confirmed' && <StatusBadge status={row.sync.status} />}
                <button
                  type="button"
                  className="icon"
                  id={deleteButtonId(row.key)}
                  aria-label={`Delete the tag ${row.data.name}`}
                  onClick={() => onDelete(`the tag ${row.data.name}`, (options) => tags.delete(row, options))}
                >
                  <X />
                </button>
              </span>
              {problem && <Rejection problem={problem} />}
            </li>
          )
        })}
      </ul>
      <Composer label="New tag" maxLength={MAX_TAG_LENGTH} onSave={add}>
        <Plus />
        <span className="visually-hidden">Add the tag</span>
      </Composer>
    </div>
  )
}

function TaskCount({ count }: { count: number }): ReactNode {
  return (
    <span className="tag-count">
      {count}
      <span className="visually-hidden"> {count === 1 ? 'task' : 'tasks'}</span>
    </span>
  )
}
