import type { Plugin } from 'holdfast'
import { rawUpload } from 'holdfast/files'
import { httpCache } from 'holdfast/http-cache'
import { pullMachine } from 'holdfast/machines'
import { describe, expect, onTestFinished, test } from 'vitest'
import { page, userEvent } from 'vitest/browser'
import { createActor, createMachine } from 'xstate'
import { world } from '../../../test/support/world.js'
import { type DevtoolsOptions, mountDevtools } from '../index.js'
import { PATIENCE, place, violations } from '../page.suite.js'

type World = ReturnType<typeof world>

function mount({ client, clock }: World, options: DevtoolsOptions = { open: ['outbox'] }, style = {}) {
  const target = place(style)
  const devtools = mountDevtools(target, client, { now: clock.now, ...options })
  onTestFinished(devtools.unmount)
  return { target, devtools, root: target.firstElementChild!.shadowRoot! }
}

const entry = (name: string) => page.getByRole('listitem', { name })
const press = (name: string) => page.getByRole('button', { name, exact: true }).click()
const shows = (locator: ReturnType<typeof entry>, text: string | RegExp) =>
  expect.element(locator, PATIENCE).toHaveTextContent(text)
const reports = (text: string) => shows(page.getByRole('status'), text)
const lights = (state: string) =>
  expect
    .element(page.getByRole('button', { name: state, exact: true }), PATIENCE)
    .toHaveAttribute('aria-current', 'true')

async function submit(label: string, text: string) {
  await page.getByLabelText(label).fill(text)
  await userEvent.keyboard('{Enter}')
}

async function conflicted() {
  const it = world()
  await it.tasks.update(await it.existing(), { title: 'Mine' })
  it.remote.update(1, { title: 'Theirs' })
  await it.sync()
  return it
}

describe('the outbox', () => {
  test('shows status, attempts, the next try and what blocks what', async () => {
    const it = world()
    mount(it)
    const project = await it.projects.create({ name: 'Move' })
    await it.tasks.create({ title: 'Pack', projectId: project.key })
    it.server.answer({ status: 429, headers: { 'retry-after': '30' } }, { match: 'POST' })
    await press('Sync now')

    await shows(entry('create projects'), /Pending.*backingOff ?Attempts ?1 ?Next try ?in 30 s ?Holds back ?1.*429/)
    await shows(entry('create tasks'), /Waits for ?create projects/)
    it.clock.advance(10_000)
    await shows(entry('create projects'), 'in 20 s')
  })

  test("shows an upload's progress", async () => {
    const raw = rawUpload({ request: ({ id }) => ({ method: 'PUT', path: `/tasks/${id}/photo` }) })
    // A browser reports no progress through the fake server's fetch, so this transfer stops part of the way.
    const carry: typeof raw.transfer.carry = (_url, { signal }, { onProgress }) => {
      onProgress(300)
      return new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)))
    }
    const it = world({ tasks: { files: { photo: { ...raw, transfer: { ...raw.transfer, carry } } } } })
    mount(it)
    await it.tasks.create({ title: 'Leak' }, { files: { photo: new Blob([new Uint8Array(900)]) } })
    await press('Sync now')
    await shows(entry('tasks'), 'Sent 300 of 900 bytes')
    await expect.element(page.getByRole('progressbar')).toHaveAttribute('value', '300')
  })

  test("renders the user's data and the server's message as text", async () => {
    const markup = '<b id="mine">bold</b>'
    const it = world({ server: { validate: () => markup } })
    const { root } = mount(it)
    await it.tasks.create({ title: markup })
    await it.sync()
    await shows(entry('create tasks'), /Failed.*<b id="mine">.*Payload.*<b id=/)
    expect(root.querySelector('b')).toBeNull()
  })

  test('draws a long queue a part at a time', async () => {
    const it = world()
    await Promise.all(Array.from({ length: 60 }, (_, index) => it.tasks.create({ title: `Task ${index}` })))
    mount(it)
    await press('Show more (35 left)')
    await expect.poll(() => entry('create tasks').elements().length, PATIENCE).toBe(50)
  })
})

describe('decisions', () => {
  test('retries a rejected write, as it is or corrected, and says what is wrong with a correction', async () => {
    const it = world({ server: { validate: ({ row }) => (row.title === 'Bad' ? 'No.' : undefined) } })
    mount(it)
    await it.tasks.create({ title: 'Bad' })
    await it.sync()
    await press('Retry')
    await shows(entry('create tasks'), 'Pending')
    await it.sync()
    await shows(entry('create tasks'), 'Failed')

    await page.getByText('Data').click()
    await submit('Corrected fields', 'Good')
    await reports('Not done: Write the fields as an object')
    await submit('Corrected fields', '{"title": "Good"}')
    await reports('Settled')
    await it.sync()
    expect(it.remote.rows()).toMatchObject([{ title: 'Good' }])
  })

  test.each([
    ['Keep mine', 'Mine'],
    ['Take theirs', 'Theirs'],
  ])('shows the three sides of a conflict, and settles it with "%s"', async (choice, title) => {
    const it = await conflicted()
    mount(it)
    await shows(entry('update tasks'), /Conflict.*"Base".*"Mine".*"Theirs"/)
    await press(choice)
    await reports('update tasks')
    await it.sync()
    expect([await it.titles(), it.remote.get(1)!.title, await it.outbox()]).toEqual([[title], title, []])
  })

  test('adopts the row that a create with an unknown outcome made', async () => {
    const it = world({ server: { idempotency: false } })
    mount(it)
    it.server.loseResponse({ match: 'POST' })
    const { key } = await it.tasks.create({ title: 'Once' })
    await it.sync()
    await page.getByText('Data').click()
    await submit("The server's id", '1')
    await reports('Settled')
    expect(await it.tasks.get(key)).toMatchObject({ id: 1, sync: { status: 'confirmed' } })
  })

  test('discards only at the second press, and keeps the keyboard in the panel', async () => {
    const it = world()
    const { root } = mount(it)
    await it.tasks.create({ title: 'Oops' })
    await press('Discard')
    await shows(entry('create tasks'), 'Discard for good')
    expect(await it.outbox()).toHaveLength(1)
    await userEvent.keyboard('{Enter}')
    await expect.poll(() => root.activeElement?.textContent, PATIENCE).toContain('Discarded create tasks')
    expect(await it.outbox()).toEqual([])
  })
})

describe('the machines', () => {
  test('follow a write, the drain and a pager', async () => {
    const it = world()
    mount(it, {})
    await it.tasks.create({ title: 'Go' })
    await lights('pending.ready')
    const held = it.server.holdResponse({ match: 'POST' })
    const syncing = it.sync()
    await lights('pending.sending')
    held.release()
    await syncing
    await lights('confirmed')

    await page.getByLabelText('Drain loop').click()
    await lights('running.resting.idle')
    await page.getByLabelText('Remote mediator').click()
    it.server.holdResponse()
    it.tasks.pager()
    await lights('refreshing')
  })

  test('follow a pull through its steps and a failure', async () => {
    const it = world()
    mount(it, { open: ['machines'], machine: 'pull' })
    await shows(page.getByRole('region'), 'No pull seen in this tab yet.')
    const held = it.server.holdResponse()
    const pulling = it.tasks.pull()
    await lights('running.listing')
    await shows(page.getByRole('region'), 'A pull of tasks')
    held.release()
    await pulling
    await lights('idle')

    it.server.answer({ status: 500 })
    await expect(it.projects.pull()).rejects.toThrow()
    await lights('backingOff')
    await shows(page.getByRole('region'), 'A pull of projects')
  })

  test.each(['lamp', 'drain', 'pull'])("include a plugin's machine under its name, %s", async (name) => {
    const lamp = createActor(createMachine({ initial: 'off', states: { off: { on: { press: 'on' } }, on: {} } }))
    const plugin: Plugin = { name, extend: ({ showMachine }) => showMachine(lamp.start()) }
    const it = world({ client: { plugins: [plugin] } })
    await it.client.ready()
    mount(it, {})
    await page.getByRole('radio', { name, exact: true }).click()
    await lights('off')
    await it.tasks.pull()
    lamp.send({ type: 'press' })
    await lights('on')
    await page.getByRole('radio', { name: 'Pull', exact: true }).click()
    await lights('idle')
  })

  test('include each machine of a plugin that has several, even a pull machine of its own', async () => {
    const lamp = createActor(createMachine({ id: 'lamp', initial: 'off', states: { off: {} } }))
    const pull = createActor(pullMachine, { input: { usesFeed: false } })
    const plugin: Plugin = {
      name: 'files',
      extend({ showMachine }) {
        showMachine(lamp.start())
        showMachine(pull.start())
      },
    }
    const it = world({ client: { plugins: [plugin] } })
    await it.client.ready()
    mount(it, { machine: 'pull' })
    await page.getByRole('radio', { name: 'files: pull' }).click()
    await lights('idle')
    await page.getByRole('radio', { name: 'files: lamp' }).click()
    await lights('off')
    await page.getByRole('radio', { name: 'Pull', exact: true }).click()
    await shows(page.getByRole('region'), 'No pull seen in this tab yet.')
  })

  test('work for a client object that has no unstable_machines$', async () => {
    const it = world()
    const { account, events$, status$, outbox, sync } = it.client
    onTestFinished(mountDevtools(place(), { account, events$, status$, outbox, sync }).unmount)
    await it.tasks.create({ title: 'Go' })
    await lights('pending.ready')
    await page.getByRole('radio', { name: 'Pull' }).click()
    await expect.element(page.getByRole('button', { name: 'waitingForSlot' }), PATIENCE).toBeVisible()
    await it.client.close()
    await shows(page.getByRole('region'), 'closed')
  })

  test('stay with the chosen write, even one from before the panel was mounted', async () => {
    const it = await conflicted()
    mount(it, {})
    await lights('conflict.version')
    await it.tasks.create({ title: 'Later' })
    await lights('pending.ready')
    await entry('update tasks').getByRole('checkbox').click()
    await lights('conflict.version')
  })

  test('notice what another tab has decided', async () => {
    const it = world({ server: { validate: () => 'No.' } })
    mount(it, {})
    await it.tasks.create({ title: 'Bad' })
    await it.sync()
    await lights('permanentFailure')
    await it.device.openTab().outbox.retry((await it.outbox())[0]!)
    await lights('pending')
  })
})

test('shows the timeline and the cache counters when they are unfolded', async () => {
  const cache = httpCache({ maxBytes: 100_000 })
  const it = world({ client: { plugins: [cache] } })
  mount(it, { open: [], caches: { HTTP: cache } })
  await it.tasks.pull()
  await page.getByText('Timeline').click()
  await page.getByText('Caches').click()
  await shows(page.getByRole('list', { name: 'Events' }), /pull-finished collection=tasks.*pull-started/)
  await expect.element(page.getByRole('row', { name: 'network 1' }), PATIENCE).toBeVisible()
})

test('says when the client has closed, and leaves nothing behind', async () => {
  const it = world()
  const { target, devtools } = mount(it)
  await it.client.close()
  await shows(page.getByRole('region'), 'closed')
  devtools.unmount()
  expect(target.children).toHaveLength(0)
})

test.each(['light', 'dark'])('passes axe and fits a phone in %s', async (colorScheme) => {
  const it = await conflicted()
  const caches = { HTTP: httpCache({ maxBytes: 1_000 }) }
  const open: DevtoolsOptions['open'] = ['outbox', 'machines', 'timeline', 'caches']
  const { target, root } = mount(it, { open, caches }, { colorScheme, width: '340px' })
  it.server.answer({ status: 422 }, { match: 'POST' })
  await it.tasks.create({ title: 'x'.repeat(200) })
  await it.sync()
  await lights('permanentFailure')
  for (const data of page.getByText('Data', { exact: true }).all()) await data.click()
  expect(await violations(target)).toEqual([])
  expect(root.host.scrollWidth).toBeLessThanOrEqual(340)
})
