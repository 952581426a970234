import { Plus } from 'lucide-react'
import type { ReactNode } from 'react'
import { useClient, useRows, useSyncStatus } from '../data/hooks.js'
import { Composer } from '../shell/composer.js'
import { withProblemRows } from '../sync/problem-rows.js'
import { useProblemsByRow } from '../sync/use-problems-by-row.js'
import { TagBar } from '../tags/tag-bar.js'
import { UndoBar } from '../undo/undo-bar.js'
import { useUndo } from '../undo/use-undo.js'
import { TaskItem } from './task-item.js'
import { useOpenEditors } from './use-open-editors.js'

/** The account's tasks, read from SQLite alone. */
export function TaskList(): ReactNode {
  const { tasks } = useClient().collections
  const { data: rows, error } = useRows('tasks')
  const { data: tags = [] } = useRows('tags')
  const undo = useUndo()
  const problems = useProblemsByRow('tasks')
  const editors = useOpenEditors(rows ?? [])
  const shown = rows && withProblemRows(editors.rows, problems)

  return (
    <section className="card tasks" aria-labelledby="tasks-title">
      <header>
        <h2 id="tasks-title">Tasks</h2>
        {!!rows?.length && (
          <p className="muted">
            {rows.filter(({ data }) => data.done).length} of {rows.length} done
          </p>
        )}
      </header>
      <TagBar rows={tags} onDelete={undo.remove} />
      <div className="scroller">
        {error && (
          <p className="blank" role="alert">
            {error.message}
          </p>
        )}
        {shown?.length === 0 && <NoTasks />}
        <ul>
          {shown?.map((row) => (
            <TaskItem
              key={row.key}
              row={row}
              tags={tags}
              problem={problems.get(row.key)}
              editing={editors.opened(row.key)}
              onDelete={undo.remove}
              onEdit={editors.open}
              onCloseEditor={editors.close}
            />
          ))}
        </ul>
      </div>
      <UndoBar {...undo} />
      <Composer
        label="Add a task"
        maxLength={200}
        onSave={(title) => tasks.create({ title, notes: '', done: false, tags: [] })}
      >
        <Plus />
        Add
      </Composer>
    </section>
  )
}

/** An empty table means "no tasks" only once the server has been heard from. */
function NoTasks(): ReactNode {
  const { lastSyncedAt, error } = useSyncStatus().data?.collections.tasks ?? {}
  if (lastSyncedAt !== undefined) return <p className="blank">No tasks yet.</p>
  return <p className="blank">{error ? 'Your tasks could not be loaded. You can still add new ones.' : 'Loading…'}</p>
}
