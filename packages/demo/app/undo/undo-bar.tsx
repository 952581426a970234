import { Undo2 } from 'lucide-react'
import { type ReactNode, useCallback, useRef } from 'react'
import type { Undo } from './use-undo.js'

/** A line with an Undo button for each delete that is still held back. */
export function UndoBar({ held, announcement, undo }: Undo): ReactNode {
  const bar = useRef<HTMLDivElement>(null)

  // The Delete button has left the screen with its row, so Undo takes the focus. When Undo leaves in turn, the bar
  // keeps the focus, and a keyboard user does not have to start again from the top of the page.
  const holdFocus = useCallback((button: HTMLButtonElement) => {
    button.focus()
    return (): void => {
      if (document.activeElement === button) bar.current?.focus({ preventScroll: true })
    }
  }, [])

  return (
    <div className="undo-bar" ref={bar} tabIndex={-1}>
      {/* A screen reader announces changes only in a region that was already there. */}
      <p role="status" aria-label="Undo status" className="visually-hidden">
        {announcement}
      </p>
      {held.map((entry) => (
        <div key={entry.write.key} className="undo">
          <p>Deleted {entry.name}</p>
          <button type="button" ref={holdFocus} aria-label={`Undo deleting ${entry.name}`} onClick={() => undo(entry)}>
            <Undo2 />
            Undo
          </button>
        </div>
      ))}
    </div>
  )
}
