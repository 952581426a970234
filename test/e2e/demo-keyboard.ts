import type { Locator, Page } from 'playwright'
import { eventually } from './demo-page.js'

const MAX_TAB_STOPS = 100

/** Whether the focused element has a focus ring and is on screen, or else what is wrong with it. */
function focusState(page: Page): Promise<string> {
  return page.evaluate(() => {
    let focused = document.activeElement as Element
    while (focused.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement
    if (focused === document.body) return 'lost'
    const { outlineStyle, outlineWidth } = getComputedStyle(focused)
    const { top, bottom } = focused.getBoundingClientRect()
    const name = focused.outerHTML.slice(0, 100)
    if (outlineStyle === 'none' || outlineWidth === '0px') return `no ring on ${name}`
    return bottom > 0 && top < innerHeight ? 'visible' : `off screen: ${name}`
  })
}

/** Works a page with keys alone, and checks at each stop that the focus can be seen. */
export function keyboardOf(page: Page) {
  const isOn = (target: Locator): Promise<boolean> => target.evaluate((element) => element.matches(':focus'))

  async function expectOn(target: Locator): Promise<void> {
    await eventually(() => isOn(target)).toBe(true)
    await eventually(() => focusState(page)).toBe('visible')
  }

  /** Presses Tab, or Shift+Tab if `target` comes before the focus, until it is reached. */
  async function goTo(target: Locator): Promise<void> {
    const isBefore = await target.evaluate(
      (element) =>
        element.compareDocumentPosition(document.activeElement as Element) & Node.DOCUMENT_POSITION_FOLLOWING,
    )
    for (let stops = 0; stops < MAX_TAB_STOPS && !(await isOn(target)); stops++) {
      await page.keyboard.press(isBefore ? 'Shift+Tab' : 'Tab')
      await eventually(() => focusState(page)).toBe('visible')
    }
    await expectOn(target)
  }

  return {
    expectOn,
    goTo,
    async press(target: Locator, key = 'Enter'): Promise<void> {
      await goTo(target)
      await page.keyboard.press(key)
    },
    async submit(field: Locator, text: string): Promise<void> {
      await goTo(field)
      await page.keyboard.press('ControlOrMeta+A')
      await page.keyboard.insertText(text)
      await page.keyboard.press('Enter')
    },
  }
}
