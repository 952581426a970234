import type { Row } from 'holdfast'
import { type ReactNode, type SubmitEvent, useState } from 'react'
import type { Tag, Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'
import { TagPicker } from '../tags/tag-picker.js'

const focus = (input: HTMLInputElement | null): void => input?.focus()

interface TaskEditorProps {
  /** The task as it was when the editor opened. */
  row: Row<Task>
  tags: Row<Tag>[]
  onClose(): void
}

/** Edits a task's title, notes and tags. */
export function TaskEditor({ row, tags, onClose }: TaskEditorProps): ReactNode {
  const { tasks } = useClient().collections
  const [title, setTitle] = useState(row.data.title)
  const [notes, setNotes] = useState(row.data.notes)
  const [chosen, setChosen] = useState(row.data.tags)

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    // A tag that was ticked here and has been deleted since cannot be attached.
    const kept = chosen.filter((key) => row.data.tags.includes(key) || tags.some((tag) => tag.key === key))
    // Given the Row, holdfast sends only what the user changed, and notices what a colleague has changed since.
    if (await attempt(tasks.update(row, { title, notes, tags: kept }))) onClose()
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
      <TagPicker tags={tags} chosen={chosen} onChange={setChosen} />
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
