import { Plus } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useClient, useSyncStatus } from '../data/hooks.js'
import { inServerOrder } from '../data/server-order.js'
import { PhotoList } from '../photos/photo-list.js'
import { usePhotosByTask } from '../photos/use-photos-by-task.js'
import { Composer } from '../shell/composer.js'
import { useReveal } from '../shell/use-reveal.js'
import { withProblemRows } from '../sync/problem-rows.js'
import { useProblemsByRow } from '../sync/use-problems-by-row.js'
import { TagBar } from '../tags/tag-bar.js'
import { useTags } from '../tags/use-tags.js'
import { UndoBar } from '../undo/undo-bar.js'
import { useUndo } from '../undo/use-undo.js'
import { SearchBox } from './search-box.js'
import { TaskItem } from './task-item.js'
import { TaskTotals } from './task-totals.js'
import { useOpenEditors } from './use-open-editors.js'
import { useTaskSearch } from './use-task-search.js'

/** The account's tasks, read from SQLite alone. */
export function TaskList(): ReactNode {
  const { tasks } = useClient().collections
  const [searchText, setSearchText] = useState('')
  const { search, result } = useTaskSearch(searchText)
  const { data: found, error } = result
  // A search puts its best matches first.
  const rows = found && !search ? inServerOrder(found) : found
  const tags = useTags()
  const reveal = useReveal()
  const undo = useUndo()
  const problems = useProblemsByRow('tasks')
  const editors = useOpenEditors(rows ?? [])
  const shown = rows && withProblemRows(editors.rows, problems)
  const photos = usePhotosByTask()
  // A photo that needs a decision stays on screen, even if its task has been deleted or a search hides that task.
  const strayPhotos = [...photos.values()]
    .flat()
    .filter(({ row, problem }) => problem && shown?.every(({ key }) => key !== row.data.taskId))

  async function add(title: string): Promise<void> {
    // A search could hide the new task, which would then seem lost.
    setSearchText('')
    const { key } = await tasks.create({ title, notes: '', done: false, tags: [] })
    reveal(key)
  }

  return (
    <section className="card tasks" aria-labelledby="tasks-title" tabIndex={-1}>
      <header>
        <h2 id="tasks-title">Tasks</h2>
        <SearchBox text={searchText} onChange={setSearchText} />
        <TaskTotals found={search ? rows?.length : undefined} />
      </header>
      <TagBar rows={tags} onDelete={undo.remove} />
      <div className="scroller">
        {error && (
          <p className="blank" role="alert">
            {error.message}
          </p>
        )}
        {shown?.length === 0 && (search ? <p className="blank">No task matches “{search}”.</p> : <NoTasks />)}
        <ul>
          {shown?.map((row) => (
            <TaskItem
              key={row.key}
              row={row}
              tags={tags}
              photos={photos.get(row.key)}
              problem={problems.get(row.key)}
              editing={editors.opened(row.key)}
              onDelete={undo.remove}
              onEdit={editors.open}
              onCloseEditor={editors.close}
            />
          ))}
          {strayPhotos.length > 0 && (
            <li className="task" tabIndex={-1}>
              <p className="muted">Photos of tasks that are not in this list</p>
              <PhotoList shown={strayPhotos} onDelete={undo.remove} />
            </li>
          )}
        </ul>
      </div>
      <UndoBar {...undo} />
      <Composer label="Add a task" maxLength={200} onSave={add}>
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
