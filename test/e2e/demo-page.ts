import { createRequire } from 'node:module'
import type { AxeResults } from 'axe-core'
import type { Locator, Page } from 'playwright'
import { expect } from 'vitest'

/** Polls for as long as a loaded machine may need. */
export const eventually = <T>(read: () => Promise<T>) => expect.poll(read, { timeout: 60_000, interval: 50 })

/** The text to type into the task editor, by label. */
type Fields = { Title?: string; Notes?: string }

/** Runs in a page before the app does, so that `openStreams` can count its event streams. */
export const RECORD_EVENT_SOURCES = `
  globalThis.eventSources = []
  globalThis.EventSource = class extends EventSource {
    constructor(...args) {
      super(...args)
      eventSources.push(this)
    }
  }`

/** The demo as a user works it: by roles and labels. */
export function demoPage(page: Page) {
  page.setDefaultTimeout(60_000)
  const tasks = page.getByRole('region', { name: 'Tasks' }).getByRole('listitem')
  const history = page.getByRole('log', { name: 'Messages' })
  const task = (title: string): Locator => tasks.filter({ has: page.locator('.task-title', { hasText: title }) })
  const switchNamed = (name: string, checked?: boolean): Locator => page.getByRole('switch', { name, checked })

  async function type(label: string, text: string): Promise<void> {
    await page.getByRole('textbox', { name: label }).fill(text)
    await page.keyboard.press('Enter')
  }

  const openEditor = (title: string): Promise<void> =>
    page.getByRole('button', { name: `Edit ${title}` }).press('Enter')

  async function save(fields: Fields): Promise<void> {
    for (const [name, text] of Object.entries(fields)) await page.getByRole('textbox', { name }).fill(text)
    await page.keyboard.press('Enter')
    await page.getByRole('textbox', { name: 'Title' }).waitFor({ state: 'detached' })
    if (fields.Title) await task(fields.Title).waitFor()
  }

  async function edit(title: string, fields: Fields): Promise<void> {
    await openEditor(title)
    await save(fields)
  }

  return {
    page,
    history,
    task,
    switchNamed,
    titles: () => tasks.locator('.task-title').allTextContents(),
    messages: () => history.locator('li > p').allTextContents(),
    wire: () => page.getByRole('list', { name: 'On the wire' }).getByRole('listitem').allTextContents(),
    press: (name: string) => page.getByRole('button', { name, exact: true }).first().click(),
    untilStatus: (title: string, status: string) => task(title).getByText(status, { exact: true }).waitFor(),
    untilSummary: (text: string) => page.getByRole('status', { name: 'Sync status' }).getByText(text).waitFor(),
    async flip(name: string, isOn: boolean): Promise<void> {
      await switchNamed(name, !isOn).click()
      await switchNamed(name, isOn).waitFor()
    },
    async add(title: string): Promise<void> {
      await type('Add a task', title)
      await task(title).waitFor()
    },
    openEditor,
    save,
    edit,
    rename: (from: string, to: string) => edit(from, { Title: to }),
    async tick(title: string): Promise<void> {
      await task(title).getByRole('checkbox').click()
      await task(title).getByRole('checkbox', { checked: true }).waitFor()
    },
    async remove(title: string): Promise<void> {
      await page.getByRole('button', { name: `Delete ${title}` }).click()
      await task(title).waitFor({ state: 'detached' })
    },
    /** What the two halves of a conflict's card show. */
    async sides(item: Locator = tasks) {
      const side = (name: string) => item.getByRole('group', { name }).locator('dd, p').allTextContents()
      await item.getByRole('group', { name: 'Your version' }).waitFor()
      return { mine: await side('Your version'), theirs: await side('Their version') }
    },
    openStreams: () =>
      page.evaluate<number>('eventSources.filter((source) => source.readyState === source.OPEN).length'),
    async editAsColleague(): Promise<void> {
      const edited = page.waitForResponse(
        (answer) => answer.request().method() === 'PATCH' && /switches.*tasks/.test(answer.url()),
      )
      await page.getByRole('button', { name: 'Edit as a colleague' }).click()
      await edited
    },
    async say(text: string): Promise<void> {
      await type('Write a message', text)
      await history.getByText(text).waitFor()
    },
    async seriousAxeFindings(): Promise<string[]> {
      await page.addScriptTag({ path: createRequire(import.meta.url).resolve('axe-core/axe.min.js') })
      const { violations } = await page.evaluate<AxeResults>('axe.run({ resultTypes: ["violations"] })')
      return violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} ${target}: ${failureSummary}`))
    },
  }
}

export type DemoPage = ReturnType<typeof demoPage>
