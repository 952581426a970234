import type { Plugin } from 'holdfast'
import { rawUpload } from 'holdfast/files'
import { httpCache } from 'holdfast/http-cache'
import { pullMachine } from 'holdfast/machines'
import { describe, expect, onTestFinished, test } from 'vitest'
import { page } from 'vitest/browser'
import { createActor, createMachine } from 'xstate'
import { world } from '../../../test/support/world.js'
import { type DevtoolsOptions, mountDevtools } from '../index.js'
import { PATIENCE, place, violations } from '../page.suite.js'
import { conflicted, entry, lights, mount, press, reports, shows } from './panel.suite.js'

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

describe('Sync now', () => {
  test('says that all is sent', async () => {
    const it = world()
    mount(it)
    await it.tasks.create({ title: 'Go' })
    await press('Sync now')
    await reports('The last sync left nothing to send.')
  })

  test('says that a write is still here while offline, and the header says why', async () => {
    const it = world()
    mount(it)
    it.server.goOffline()
    await it.tasks.create({ title: 'Go' })
    await press('Sync now')
    await reports('The last sync left 1 write unsent. The server cannot be reached.')
    await shows(page.getByRole('region'), 'Pending: 1 · Offline')
  })

  test('blames the server, and not the network, for a 500', async () => {
    const it = world()
    mount(it)
    it.server.answer({ status: 500 }, { match: 'POST' })
    await it.tasks.create({ title: 'Go' })
    await press('Sync now')
    await reports('The last sync left 1 write unsent. The server has failed, or has not answered.')
  })

  test('says that a pull has failed', async () => {
    const it = world({ server: { changes: true } })
    mount(it)
    await it.tasks.pull()
    it.server.goOffline()
    await press('Sync now')
    await reports(/The last pull failed.* tasks: The server could not be reached/)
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
    await lights('pending.ready')
  })

  test('light the inner state of a write that was made offline, after a reload', async () => {
    const it = world()
    it.server.goOffline()
    await it.tasks.create({ title: 'Tried' })
    await it.sync()
    await it.projects.create({ name: 'Never tried' })
    await it.device.restart()
    mount(it, {})
    await entry('create projects').getByRole('checkbox').click()
    await lights('pending.ready')
  })

  test('show a delete that can still be undone as delayed, also while offline', async () => {
    const it = world()
    await it.tasks.delete(await it.existing(), { holdMs: 10_000 })
    it.server.goOffline()
    await it.tasks.create({ title: 'Tried' })
    await it.sync()
    mount(it, {})
    await lights('pending.delayed')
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
