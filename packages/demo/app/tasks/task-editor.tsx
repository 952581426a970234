import type { Row } from 'holdfast'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import type { Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

const focus = (input: HTMLInputElement | null): void => input?.focus()

/** Edits a task's title and notes. */
export function TaskEditor({ row, onClose }: { row: Row<Task>; onClose(): void }): ReactNode {
  const { tasks } = useClient().collections
  const [opened] = useState(row.data)
  const [title, setTitle] = useState(opened.title)
  const [notes, setNotes] = useState(opened.notes)

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    // Only what was typed over is written, so a colleague's edit of the other field merges.
    const change = { ...(title !== opened.title && { title }), ...(notes !== opened.notes && { notes }) }
    if (Object.keys(change).length === 0 || (await attempt(tasks.update(row.key, change)))) onClose()
  }

  return (
    <form
      className="task-editor"
      onSubmit={(event) => void save(event)}
      onKeyDown={({ key }) => key === 'Escape' && onClose()}
    >
      <label>
        Title
        <input
          ref={focus}
          required
          pattern=".*\S.*"
          maxLength={200}
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
      </label>
      <label>
        Notes
        <input maxLength={10_000} value={notes} onChange={({ target }) => setNotes(target.value)} />
      </label>
      <div className="actions">
        <button type="submit" className="primary">
          Save
        </button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </form>
  )
}
