import type { Key, Row } from 'holdfast'
import { useCallback, useEffect, useRef, useState } from 'react'
import type { Task } from '../../model.js'

interface OpenEditor {
  row: Row<Task>
  /** Where the task stood in the list. */
  index: number
}

interface OpenEditors {
  /** The given rows, and those that have left the list while their editor is open. */
  rows: Row<Task>[]
  /** The task as it was when its editor opened, or `undefined` if it has no open editor. */
  opened(key: Key): Row<Task> | undefined
  open(row: Row<Task>): void
  close(key: Key): void
}

/**
 * Holds the Row on which each editor opened. The list holds them, and not the items, because an item would leave the
 * screen with the half-typed text when a colleague deletes its task.
 */
export function useOpenEditors(listed: Row<Task>[]): OpenEditors {
  const [editors, setEditors] = useState<OpenEditor[]>([])
  // `open` reads the list through a ref, so that it keeps its identity and unchanged items do not render again.
  const latest = useRef(listed)
  useEffect(() => {
    latest.current = listed
  })

  const open = useCallback((row: Row<Task>): void => {
    const place = latest.current.findIndex(({ key }) => key === row.key)
    // A task that is shown only for its problem is not in the list, and comes after it.
    const index = place < 0 ? latest.current.length : place
    setEditors((others) => [...others, { row, index }])
  }, [])
  const close = useCallback((key: Key): void => setEditors((all) => all.filter(({ row }) => row.key !== key)), [])

  const rows = [...listed]
  for (const { row, index } of editors) {
    if (!rows.some(({ key }) => key === row.key)) rows.splice(index, 0, row)
  }
  return { rows, opened: (key) => editors.find(({ row }) => row.key === key)?.row, open, close }
}
