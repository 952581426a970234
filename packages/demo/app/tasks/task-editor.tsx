import type { Row } from 'holdfast'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import type { Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

const focus = (input: HTMLInputElement | null): void => input?.focus()

/** Edits a task's title and notes. `row` is the task as it was when the editor opened. */
export function TaskEditor({ row, onClose }: { row: Row<Task>; onClose(): void }): ReactNode {
  const { tasks } = useClient().collections
  const [title, setTitle] = useState(row.data.title)
  const [notes, setNotes] = useState(row.data.notes)

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    // Given the Row, holdfast sends only what the user changed, and notices what a colleague has changed since.
    if (await attempt(tasks.update(row, { title, notes }))) onClose()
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
