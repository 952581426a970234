/**
 * When the focused control leaves the page, moves the focus to the nearest thing that is left: its row, a row next to
 * that, or its card. Otherwise a keyboard user would lose their place after every decision.
 */
export function keepFocusNearby(): () => void {
  let focused: HTMLElement | undefined
  let candidates: Element[] = []

  function remember({ target }: FocusEvent): void {
    focused = target as HTMLElement
    candidates = surroundingsOf(focused)
  }

  const observer = new MutationObserver(() => {
    if (!focused || focused.isConnected || document.activeElement !== document.body) return
    const nearest = candidates.find(({ isConnected }) => isConnected) ?? startOfPage()
    if (nearest instanceof HTMLElement) nearest.focus({ preventScroll: true })
  })
  document.addEventListener('focusin', remember)
  observer.observe(document.body, { childList: true, subtree: true })
  return () => {
    document.removeEventListener('focusin', remember)
    observer.disconnect()
  }
}

/** Where the focus goes when the whole screen has changed, as it does on unlocking. */
const startOfPage = (): Element | null => document.querySelector('main > [tabindex], main.closed')

/** The elements around `element` that have a `tabindex`, nearest first. A list item is followed by its two neighbours. */
function surroundingsOf(element: Element | null): Element[] {
  if (!element) return []
  const neighbours = element.matches('li') ? [element.nextElementSibling, element.previousElementSibling] : []
  const focusable = [element, ...neighbours].filter((each): each is Element => !!each?.hasAttribute('tabindex'))
  return [...focusable, ...surroundingsOf(element.parentElement)]
}
