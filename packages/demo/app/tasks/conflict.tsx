import type { Operation } from 'holdfast'
import type { ReactNode } from 'react'
import type { Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

type Sides = Partial<Record<'base' | 'mine' | 'theirs', Task>>

const FIELDS: { name: string; of(task: Task): string }[] = [
  { name: 'Title', of: ({ title }) => title },
  { name: 'Notes', of: ({ notes }) => notes || 'None' },
  { name: 'State', of: ({ done }) => (done ? 'Done' : 'Open') },
]

/** Both versions of a task, side by side. Holdfast keeps them until the user chooses, also across a reload. */
export function Conflict({ operation }: { operation: Operation }): ReactNode {
  const { outbox } = useClient()
  const { base, mine: edited, theirs } = operation.conflict as Sides
  // Keeping mine writes only the fields that were edited here, so the rest of their version stands either way.
  const mine = edited && { ...(theirs ?? edited), ...(operation.payload as Partial<Task>) }
  const [left, right] = [mine ?? base, theirs ?? base]
  const changed = FIELDS.filter(({ of }) => !left || !right || of(left) !== of(right))

  const side = (choice: 'mine' | 'theirs', heading: string, task: Task | undefined): ReactNode => (
    <fieldset className="side">
      <legend>{heading}</legend>
      {task ? (
        <dl>
          {changed.map(({ name, of }) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{of(task)}</dd>
            </div>
          ))}
        </dl>
      ) : (
        <p>Deleted the task</p>
      )}
      <button type="button" onClick={() => void attempt(outbox.resolve(operation, choice))}>
        Keep {choice}
      </button>
    </fieldset>
  )

  return (
    <div className="conflict-sides">
      <p>A colleague changed this task too. Nothing has been overwritten.</p>
      {side('mine', 'Your version', mine)}
      {side('theirs', 'Their version', theirs)}
    </div>
  )
}
