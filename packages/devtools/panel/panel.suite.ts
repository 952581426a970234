import { expect, onTestFinished } from 'vitest'
import { page, userEvent } from 'vitest/browser'
import { world } from '../../../test/support/world.js'
import { type DevtoolsOptions, mountDevtools } from '../index.js'
import { PATIENCE, place } from '../page.suite.js'

type World = ReturnType<typeof world>

export function mount({ client, clock }: World, options: DevtoolsOptions = { open: ['outbox'] }, style = {}) {
  const target = place(style)
  const devtools = mountDevtools(target, client, { now: clock.now, ...options })
  onTestFinished(devtools.unmount)
  return { target, devtools, root: target.firstElementChild!.shadowRoot! }
}

export const entry = (name: string) => page.getByRole('listitem', { name })
export const press = (name: string) => page.getByRole('button', { name, exact: true }).click()
export const shows = (locator: ReturnType<typeof entry>, text: string | RegExp) =>
  expect.element(locator, PATIENCE).toHaveTextContent(text)
export const reports = (text: string | RegExp) => shows(page.getByRole('status'), text)
export const lights = (state: string) =>
  expect
    .element(page.getByRole('button', { name: state, exact: true }), PATIENCE)
    .toHaveAttribute('aria-current', 'true')

export async function submit(label: string, text: string) {
  await page.getByLabelText(label).fill(text)
  await userEvent.keyboard('{Enter}')
}

export async function conflicted() {
  const it = world()
  await it.tasks.update(await it.existing(), { title: 'Mine' })
  it.remote.update(1, { title: 'Theirs' })
  await it.sync()
  return it
}
