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

/** Runs in a page before the app does, so that a test decides when the time for Undo is over. */
export const CONTROL_DATE = `{
  const realNow = Date.now
  globalThis.testDate = { stoppedAt: undefined, skippedMs: 0 }
  Date.now = () => (testDate.stoppedAt ?? realNow()) + testDate.skippedMs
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

  const tag = (name: string): Locator =>
    page.getByRole('list', { name: 'Tags' }).getByRole('listitem').filter({ hasText: name })
  const undoButton = (name: string): Locator => page.getByRole('button', { name: `Undo deleting ${name}` })

  /** Deletes a task or a tag by keyboard. The page's date stands still until `endUndo`, so Undo cannot expire. */
  async function startDelete(name: string): Promise<void> {
    await page.evaluate('testDate.stoppedAt ??= Date.now() - testDate.skippedMs')
    await page.getByRole('button', { name: `Delete ${name}` }).press('Enter')
    await undoButton(name).waitFor()
  }

  /** Lets the time for Undo pass. A timer cannot know that the date has jumped, so this also wakes the client. */
  async function endUndo(): Promise<void> {
    await page.evaluate('testDate.stoppedAt = undefined; testDate.skippedMs += 10_000')
    await undoButton('').first().waitFor({ state: 'detached' })
    await page.evaluate(() => dispatchEvent(new Event('online')))
  }

  async function actAsColleague(name: string): Promise<void> {
    const edited = page.waitForResponse(
      (answer) => answer.request().method() === 'PATCH' && /switches.*tasks/.test(answer.url()),
    )
    await page.getByRole('button', { name }).click()
    await edited
  }

  return {
    page,
    tag,
    undoButton,
    startDelete,
    endUndo,
    tagsOf: async (title: string) => (await task(title).locator('.tag').allTextContents()).sort(),
    countOf: (name: string) => tag(name).locator('.tag-count').textContent(),
    searchBox: page.getByRole('searchbox', { name: 'Search tasks' }),
    searchStatus: () => page.getByRole('status', { name: 'Search status' }).textContent(),
    async addTag(name: string): Promise<void> {
      await type('New tag', name)
      await tag(name).waitFor()
    },
    /** Ticks or unticks tags, by name, in a task's editor. */
    async retag(title: string, ticks: Record<string, boolean>): Promise<void> {
      await openEditor(title)
      for (const [name, isOn] of Object.entries(ticks))
        await page.getByRole('group', { name: 'Tags' }).getByRole('checkbox', { name }).setChecked(isOn)
      await save({})
    },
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
      await startDelete(title)
      await task(title).waitFor({ state: 'detached' })
      await endUndo()
    },
    /** What the two halves of a conflict's card show. */
    async sides(item: Locator = tasks) {
      const side = (name: string) => item.getByRole('group', { name }).locator('dd, p').allTextContents()
      await item.getByRole('group', { name: 'Your version' }).waitFor()
      return { mine: await side('Your version'), theirs: await side('Their version') }
    },
    openStreams: () =>
      page.evaluate<number>('eventSources.filter((source) => source.readyState === source.OPEN).length'),
    editAsColleague: () => actAsColleague('Edit as a colleague'),
    tagAsColleague: () => actAsColleague('Tag as a colleague'),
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
