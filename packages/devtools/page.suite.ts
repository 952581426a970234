import axe from 'axe-core'
import { onTestFinished } from 'vitest'

/** How long a poll may take: the first diagram has to wait for elkjs. */
export const PATIENCE = { timeout: 30_000 }

/** An empty element on the page, until the test ends. */
export function place({ colorScheme = 'light', width = '100%' } = {}): HTMLElement {
  const element = document.body.appendChild(document.createElement('main'))
  Object.assign(element.style, { colorScheme, width })
  onTestFinished(() => element.remove())
  return element
}

/** Everything that axe finds wrong in an element. */
export async function violations(element: Element): Promise<string[]> {
  const results = await axe.run(element)
  return results.violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))
}
