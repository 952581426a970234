/**
 * Makes a double click, or an Enter key that is held down, count as one press. The first press often removes its row or
 * form, so the second would land on whatever has moved into that place, such as the next task's Delete button.
 */
export function ignoreRepeatedPresses(): () => void {
  function onEvent(event: MouseEvent | KeyboardEvent): void {
    const isRepeat = 'repeat' in event ? event.repeat && event.key === 'Enter' : event.detail > 1
    // The second `mousedown` would move the focus to that button. Elsewhere it selects a word, which stays possible.
    if (!isRepeat || (event.type === 'mousedown' && !(event.target as Element).closest('button'))) return
    event.preventDefault()
    event.stopPropagation()
  }
  const stop = new AbortController()
  for (const type of ['mousedown', 'click', 'keydown'] as const)
    document.addEventListener(type, onEvent, { capture: true, signal: stop.signal })
  return () => stop.abort()
}
