import type { Row } from 'holdfast'
import { memo, StrictMode } from 'react'
import type { Props, Task } from '../model.js'
import { ClientProvider, useClient, useOutbox, usePager, useRow, useRows, useSyncStatus } from './bindings.js'

const Item = memo(({ row, label }: { row: Row<Task>; label: Props['label'] }) => <li>{label(row)}</li>)

function Pages({ pageSize }: { pageSize: number }) {
  const pager = usePager('tasks', { pageSize })
  return (
    <button type="button" id="pager" onClick={() => void pager.append()}>
      {pager.error?.code ?? pager.data?.rows.map(({ data }) => data.title).join()}
    </button>
  )
}

export function Screen({ where, selected, pageSize, label }: Props) {
  const client = useClient()
  const rows = useRows('tasks', { where, orderBy: { title: 'asc' } })
  const row = useRow('tasks', selected)
  const outbox = useOutbox()
  const status = useSyncStatus()
  return (
    <>
      <p id="state">{rows.error?.code ?? rows.status}</p>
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
