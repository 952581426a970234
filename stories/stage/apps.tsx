import type { Problem, Row } from 'holdfast'
import { createBindings } from 'holdfast/react'
import type { ReactNode } from 'react'
import type { SceneClient } from './scene.js'

export const { ClientProvider, useClient, usePager, useProblems, useRows } = createBindings<SceneClient>()

/** A row of any collection in a scene, in one line. */
export function describe({ title, note, likes }: Record<string, unknown>): string {
  return [title, note, likes !== undefined && `♥ ${likes}`].filter(Boolean).join(' · ')
}

/** Everything that the device holds, and what the user is being asked. */
export function RowsApp(): ReactNode {
  const lists = [useRows('projects'), useRows('tasks'), useRows('messages')]
  const contested = useProblems().data?.filter(({ contested }) => contested.length > 0)
  return (
    <>
      <Rows rows={lists.flatMap(({ data = [] }): Row<Record<string, unknown>>[] => data)} />
      {contested?.map((problem) => (
        <p key={problem.key}>{questionOf(problem)}</p>
      ))}
    </>
  )
}

function questionOf({ contested, mine, theirs }: Problem): string {
  return `Contested: ${contested.join(', ')}. Yours is “${describe(Object(mine))}”, and theirs is “${describe(Object(theirs))}”.`
}

/** The tasks, two at a time. */
export function PagedApp(): ReactNode {
  const { data, append, retry } = usePager('tasks', { pageSize: 2 })
  const end = data?.append
  return (
    <>
      <Rows rows={data?.rows ?? []} />
      {end?.status === 'not-loading' && end.endReached && <p className="faint">That is all.</p>}
      {end?.status === 'not-loading' && !end.endReached && (
        <button type="button" onClick={() => void append()}>
          Load more
        </button>
      )}
      {end?.status === 'error' && (
        <>
          <p role="alert">The next page could not be loaded.</p>
          <button type="button" onClick={() => void retry()}>
            Try again
          </button>
        </>
      )}
    </>
  )
}

function Rows({ rows }: { rows: Row<Record<string, unknown>>[] }): ReactNode {
  return (
    <ul className="rows" aria-label="App">
      {rows.map(({ key, data, sync }) => (
        <li key={key}>
          {describe(data)} <small>({sync.status})</small>
        </li>
      ))}
    </ul>
  )
}
