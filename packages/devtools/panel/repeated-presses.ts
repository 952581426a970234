/**
 * Makes a double click on a button, or an Enter key that is held down, count as one press. The second press would
 * otherwise confirm a Discard, or land on the button of the operation that has moved into the same place.
 */
export function ignoreRepeatedPresses(root: ShadowRoot): void {
  function onPress(event: Event): void {
    const { repeat, key, detail } = event as KeyboardEvent
    const isRepeat = event.type === 'click' ? detail > 1 : repeat && key === 'Enter'
    if (!isRepeat || !(event.target instanceof HTMLButtonElement)) return
    event.preventDefault()
    event.stopPropagation()
  }
  for (const type of ['click', 'keydown']) root.addEventListener(type, onPress, { capture: true })
}
