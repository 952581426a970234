import type { Key } from 'holdfast'
import { useEffect, useState } from 'react'

/** A row's element must have this id, so that it can be scrolled into view. */
export const rowId = (key: Key): string => `row-${key}`

/** Returns a function that scrolls to a new row once it is on the page. Use it in the component that renders the rows. */
export function useReveal(): (key: Key) => void {
  const [awaitedKey, setAwaitedKey] = useState<Key>()
  useEffect(() => {
    const row = awaitedKey && document.getElementById(rowId(awaitedKey))
    if (!row) return
    row.scrollIntoView({ block: 'nearest' })
    setAwaitedKey(undefined)
  })
  return setAwaitedKey
}
