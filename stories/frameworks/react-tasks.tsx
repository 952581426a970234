import type { ReactNode } from 'react'
import { useClient, useRows } from '../stage/apps.js'

export function ReactTasks(): ReactNode {
  const { tasks } = useClient().collections
  const rows = useRows('tasks')
  const add = (form: FormData): void => void tasks.create({ title: String(form.get('title')) })
  return (
    <>
      <form className="row" action={add}>
        <input name="title" aria-label="New task in React" required />
        <button type="submit">Add</button>
      </form>
      <ul className="rows" aria-label="Tasks in React">
        {rows.data?.map(({ key, data, sync }) => (
          <li key={key}>
            {data.title} <small>({sync.status})</small>
          </li>
        ))}
      </ul>
    </>
  )
}
