import { Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Undo } from './use-undo.js'

/** The Delete button has left the screen with its row, so Undo takes the focus. When Undo leaves, the bar keeps it. */
const takeFocus = (button: HTMLButtonElement | null): void => button?.focus()

/** A line with an Undo button for each delete that is still held back. */
export function UndoBar({ held, announcement, undo }: Undo): ReactNode {
  return (
    <div className="undo-bar" tabIndex={-1}>
      {/* A screen reader announces changes only in a region that was already there. */}
      <p role="status" aria-label="Undo status" className="visually-hidden">
        {announcement}
      </p>
      {held.map((entry) => (
        <div key={entry.write.key} className="undo">
          <p>Deleted {entry.name}</p>
          <button type="button" ref={takeFocus} aria-label={`Undo deleting ${entry.name}`} onClick={() => undo(entry)}>
            <Undo2 />
            Undo
          </button>
        </div>
      ))}
    </div>
  )
}
