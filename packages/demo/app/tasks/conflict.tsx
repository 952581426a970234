import { dequal } from 'dequal/lite'
import type { Problem, Row } from 'holdfast'
import type { ReactNode } from 'react'
import type { Tag, Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'
import { tagsAmong } from '../tags/tags-among.js'

type Sides = Partial<Record<'base' | 'mine' | 'theirs', Task>>

interface Field {
  name: keyof Task
  label: string
  /** How a sentence names it. */
  noun: string
  textOf(task: Task, tags: Row<Tag>[]): string
}

const FIELDS: Field[] = [
  { name: 'title', label: 'Title', noun: 'title', textOf: ({ title }) => title },
  { name: 'notes', label: 'Notes', noun: 'notes', textOf: ({ notes }) => notes || 'None' },
  { name: 'done', label: 'State', noun: 'checkmark', textOf: ({ done }) => (done ? 'Done' : 'Open') },
  {
    name: 'tags',
    label: 'Tags',
    noun: 'tags',
    textOf: (task, tags) =>
      tagsAmong(tags, task.tags)
        .map(({ data }) => data.name)
        .join(', ') || 'None',
  },
]

const list = new Intl.ListFormat('en')

const differences = (one: Task | undefined, other: Task | undefined): Field[] =>
  FIELDS.filter(({ name }) => !dequal(one?.[name], other?.[name]))

/** Both versions of a task, side by side. Holdfast keeps them until the user chooses, also across a reload. */
export function Conflict({ problem, tags }: { problem: Problem; tags: Row<Tag>[] }): ReactNode {
  const { outbox } = useClient()
  const settle = (choice: 'mine' | 'theirs' | 'keep-uncontested'): void => void attempt(outbox.settle(problem, choice))
  const { base, mine, theirs } = problem as Sides
  const contested = FIELDS.filter(({ name }) => problem.contested.includes(name))
  // If one side deleted the task, no field is contested, and the choice is about what the other side changed.
  const shown = contested.length > 0 ? contested : differences(mine ?? base, theirs ?? base)
  const uncontested = contested.length > 0 ? differences(base, mine).filter((field) => !contested.includes(field)) : []

  return (
    <div className="problem conflict-sides">
      <p>{headlineOf({ mine, theirs })}</p>
      <Side
        heading="Your version"
        task={mine}
        tags={tags}
        fields={shown}
        button="Keep mine"
        onKeep={() => settle('mine')}
      />
      {/* The two sides show only the contested fields, so choosing theirs must not drop the user's other changes. */}
      <Side
        heading="Their version"
        task={theirs}
        tags={tags}
        fields={shown}
        button="Keep theirs"
        onKeep={() => settle(uncontested.length > 0 ? 'keep-uncontested' : 'theirs')}
      />
      {uncontested.length > 0 && (
        <div className="uncontested">
          <p>Either way, you keep your {list.format(uncontested.map(({ noun }) => noun))}.</p>
          <button type="button" onClick={() => settle('theirs')}>
            Discard all my changes
          </button>
        </div>
      )}
    </div>
  )
}

function headlineOf({ mine, theirs }: Sides): string {
  if (!theirs) return 'A colleague deleted this task. Keep yours to add it again.'
  if (!mine) return 'You deleted this task, but a colleague has changed it.'
  return 'A colleague changed this task too. Nothing has been overwritten.'
}

interface SideProps {
  heading: string
  /** Absent if this side deleted the task. */
  task: Task | undefined
  tags: Row<Tag>[]
  fields: Field[]
  button: string
  onKeep(): void
}

function Side({ heading, task, tags, fields, button, onKeep }: SideProps): ReactNode {
  return (
    <fieldset className="side">
      <legend>{heading}</legend>
      {task ? (
        <dl>
          {fields.map(({ name, label, textOf }) => (
            <div key={name}>
              <dt>{label}</dt>
              <dd>{textOf(task, tags)}</dd>
            </div>
          ))}
        </dl>
      ) : (
        <p>Deleted the task</p>
      )}
      <button type="button" onClick={onKeep}>
        {button}
      </button>
    </fieldset>
  )
}
