import type { Row } from 'holdfast'
import { memo, StrictMode } from 'react'
import { describeProblem, type Props, type Task } from '../model.js'
import {
  ClientProvider,
  useClient,
  useOutbox,
  usePager,
  useProblems,
  useRow,
  useRows,
  useSyncStatus,
} from './bindings.js'

const Item = memo(({ row, label }: { row: Row<Task>; label: Props['label'] }) => <li>{label(row)}</li>)

function Pages({ pageSize }: { pageSize: number }) {
  const pager = usePager('tasks', { pageSize })
  return (
    <button type="button" id="pager" onClick={() => void pager.append()}>
      {pager.error?.code ?? pager.data?.rows.map(({ data }) => data.title).join()}
    </button>
  )
}

export function Screen({ where, selected, outboxQuery, pageSize, label }: Props) {
  const client = useClient()
  const rows = useRows('tasks', { where, orderBy: { title: 'asc' } })
  const row = useRow('tasks', selected)
  const outbox = useOutbox(outboxQuery)
  const problems = useProblems(outboxQuery)
  const status = useSyncStatus()
  return (
    <>
      <p id="state">{rows.error?.code ?? (rows.provisional ? 'provisional' : rows.status)}</p>
      <ul>
        {rows.data?.map((row) => (
          <Item key={row.key} row={row} label={label} />
        ))}
      </ul>
      <p id="row">{row.data ? `${row.data.data.title} ${row.data.sync.status}` : row.status}</p>
      <p id="outbox">{outbox.data?.map(({ kind }) => kind).join()}</p>
      <p id="pending">{status.data?.counts.pending}</p>
      <button
        type="button"
        id="add"
        onClick={() => void client?.collections.tasks.create({ title: 'Added', done: false })}
      >
        Add
      </button>
      <button
        type="button"
        id="tick"
        onClick={() => row.data && void client?.collections.tasks.update(row.data, { done: true })}
      >
        Tick
      </button>
      <p id="problems">{problems.error?.code ?? problems.status}</p>
      {problems.data?.map((problem) => (
        <button
          key={problem.key}
          type="button"
          className="problem"
          onClick={() => void client?.outbox.settle(problem, 'mine')}
        >
          {describeProblem(problem)}
        </button>
      ))}
      {pageSize !== undefined && <Pages pageSize={pageSize} />}
    </>
  )
}

export const App = (props: Props) => (
  <StrictMode>
    <ClientProvider client={props.client}>
      <Screen {...props} />
    </ClientProvider>
  </StrictMode>
)
