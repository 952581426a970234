import { type ReactNode, type SubmitEvent, useState } from 'react'
import { attempt } from './notice.js'

interface ComposerProps {
  label: string
  maxLength: number
  /** The button's content. */
  children: ReactNode
  onSave(text: string): Promise<unknown>
}

/** One line of text and a button. It clears at once, and hands the text back if it could not be saved. */
export function Composer({ label, maxLength, children, onSave }: ComposerProps): ReactNode {
  const [text, setText] = useState('')

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    if (!text.trim()) return
    setText('')
    if (!(await attempt(onSave(text.trim())))) setText((typed) => typed || text)
  }

  return (
    <form className="composer" onSubmit={(event) => void submit(event)}>
      <input
        aria-label={label}
        placeholder={label}
        maxLength={maxLength}
        autoComplete="off"
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <button type="submit" className="primary">
        {children}
      </button>
    </form>
  )
}
