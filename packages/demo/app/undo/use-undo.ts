import type { Key, Write } from 'holdfast'
import { useCallback, useEffect, useRef, useState } from 'react'
import { attempt } from '../shell/notice.js'

/** How long holdfast keeps a delete back, and so how long Undo is offered. */
const HOLD_MS = 10_000
const EXPIRY_CHECK_MS = 250

/** A delete that can still be undone. */
interface HeldDelete {
  /** How a sentence names what was deleted. */
  name: string
  write: Write
  expiresAt: number
}

/** Calls `deleteRow` with the options that hold a delete back, and offers to undo it. */
export type DeleteWithUndo = (name: string, deleteRow: (options: { holdMs: number }) => Promise<Write>) => void

export interface Undo {
  held: HeldDelete[]
  /** What last happened, for a screen reader. */
  announcement: string
  remove: DeleteWithUndo
  undo(entry: HeldDelete): void
}

/** A row's Delete button must have this id, so that it gets the focus back after an undo. */
export const deleteButtonId = (key: Key): string => `delete-${key}`

/** Keeps the deletes that can be undone. Use it in the component that renders again when their rows come back. */
export function useUndo(): Undo {
  const [held, setHeld] = useState<HeldDelete[]>([])
  const [announcement, setAnnouncement] = useState('')
  const restoredKey = useRef<Key>(undefined)

  // The hold ends at a time on the clock, so this checks the clock.
  // One long timer would run late after the device has slept.
  useEffect(() => {
    const [oldest] = held
    if (!oldest) return
    const timer = setInterval(() => {
      if (Date.now() >= oldest.expiresAt) setHeld((all) => all.filter(({ expiresAt }) => expiresAt > Date.now()))
    }, EXPIRY_CHECK_MS)
    return () => clearInterval(timer)
  }, [held])

  useEffect(() => {
    const button = restoredKey.current && document.getElementById(deleteButtonId(restoredKey.current))
    if (!button) return
    restoredKey.current = undefined
    button.focus()
  })

  const remove = useCallback<DeleteWithUndo>((name, deleteRow) => {
    const expiresAt = Date.now() + HOLD_MS
    const offer = (write: Write): void => {
      setHeld((others) => [...others, { name, write, expiresAt }])
      setAnnouncement(`Deleted ${name}. You can undo this for ${HOLD_MS / 1000} seconds.`)
    }
    void attempt(deleteRow({ holdMs: HOLD_MS }).then(offer))
  }, [])

  async function restore(entry: HeldDelete): Promise<void> {
    setHeld((all) => all.filter((each) => each !== entry))
    if (!(await entry.write.cancel())) throw new Error(`It is too late to bring back ${entry.name}.`)
    restoredKey.current = entry.write.key
    setAnnouncement(`Restored ${entry.name}.`)
  }

  return { held, announcement, remove, undo: (entry) => void attempt(restore(entry)) }
}
