import { Search } from 'lucide-react'
import type { ReactNode } from 'react'

/** The field in which the user searches the tasks. */
export function SearchBox({ text, onChange }: { text: string; onChange(text: string): void }): ReactNode {
  return (
    <search className="search-box">
      <Search />
      <input
        type="search"
        aria-label="Search tasks"
        placeholder="Search"
        maxLength={200}
        autoComplete="off"
        value={text}
        onChange={({ target }) => onChange(target.value)}
      />
    </search>
  )
}
