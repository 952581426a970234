import { describe, expect, test } from 'vitest'
import { page, userEvent } from 'vitest/browser'
import { z } from 'zod'
import { world } from '../../../test/support/world.js'
import { PATIENCE } from '../page.suite.js'
import { conflicted, entry, mount, press, reports, shows, submit } from './panel.suite.js'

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

  test('takes a double click for one decision, although the next operation moves under the pointer', async () => {
    const it = world()
    for (const title of ['One', 'Two']) await it.tasks.update(await it.existing(), { title })
    for (const id of [1, 2]) it.remote.update(id, { title: 'Theirs' })
    await it.sync()
    const { root } = mount(it)
    await page.getByRole('button', { name: 'Take theirs' }).first().click()
    await expect.poll(() => root.querySelectorAll('.operation').length, PATIENCE).toBe(1)
    const secondClick = new MouseEvent('click', { detail: 2, bubbles: true, cancelable: true })
    page.getByRole('button', { name: 'Take theirs' }).element().dispatchEvent(secondClick)
    await it.sync()
    expect(await it.titles()).toEqual(['Theirs', 'Two'])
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

describe('Discard', () => {
  const WARNING = 'The server may already have this write'

  test.each([
    ['a double click', () => page.getByRole('button', { name: 'Discard' }).dblClick()],
    ['an Enter key that is held down', () => userEvent.keyboard('{Enter>3/}')],
  ])('is not confirmed by %s', async (_, pressTwice) => {
    const it = world()
    mount(it)
    await it.tasks.create({ title: 'Wanted' })
    await shows(entry('create tasks'), 'Discard')
    page.getByRole('button', { name: 'Discard' }).element().focus()
    await pressTwice()
    await shows(entry('create tasks'), 'Discard for good')
    await it.sync()
    expect(it.remote.rows()).toMatchObject([{ title: 'Wanted' }])
  })

  test.each([
    ['will be sent again', true],
    ['has an unknown outcome', false],
  ])('warns that the server may have a write whose answer was lost, and which %s', async (_, idempotency) => {
    const it = world({ server: { idempotency } })
    mount(it)
    it.server.loseResponse({ match: 'POST' })
    await it.tasks.create({ title: 'Once' })
    await it.sync()
    await shows(entry('create tasks'), 'Last error')
    await press('Discard')
    await shows(page.getByRole('alert'), WARNING)
    await press('Discard for good')
    await reports(new RegExp(`Discarded create tasks.*${WARNING}`))
  })

  test('still warns after Send again, while the write waits for its turn', async () => {
    const it = world({ server: { idempotency: false } })
    mount(it)
    it.server.loseResponse({ match: 'POST' })
    await it.tasks.create({ title: 'Once' })
    await it.sync()
    await press('Send again')
    await shows(entry('create tasks'), 'Pending')
    await press('Discard')
    await shows(page.getByRole('alert'), WARNING)
  })

  test('gives no warning for a write that the server has refused', async () => {
    const it = world({ server: { validate: () => 'No.' } })
    mount(it)
    await it.tasks.create({ title: 'Bad' })
    await it.sync()
    await shows(entry('create tasks'), 'Failed')
    await press('Discard')
    await press('Discard for good')
    await reports(/Discarded create tasks #\w+\.$/)
  })
})

describe('Send corrected', () => {
  async function rejected() {
    const it = world({ server: { validate: ({ row }) => (row.note ? undefined : 'A note is needed.') } })
    mount(it)
    await it.tasks.create({ title: 'Bad' })
    await it.sync()
    await page.getByText('Data').click()
    return it
  }

  async function inConflict() {
    const it = await conflicted()
    mount(it)
    await page.getByText('Data').click()
    return it
  }

  test('starts with the fields of the write, and sends nothing until one is changed', async () => {
    const it = await rejected()
    const box = page.getByLabelText('Corrected fields')
    expect(JSON.parse((box.element() as HTMLInputElement).value)).toEqual({ title: 'Bad', done: false, likes: 0 })
    await press('Send corrected')
    await reports('Not done: No field has been changed.')
    expect(await it.outbox()).toMatchObject([{ status: 'permanent-failure' }])
  })

  test.each([
    ['rejected write', rejected],
    ['conflict', inConflict],
  ])('names a misspelt field of a %s, and sends nothing', async (_, start) => {
    const it = await start()
    const before = await it.outbox()
    await submit('Corrected fields', '{"titel": "Good"}')
    await reports('Not done: This write has no field named titel.')
    expect(await it.outbox()).toEqual(before)
  })

  test('names a misspelt field inside an object', async () => {
    const schema = z.object({ address: z.object({ street: z.string().optional() }) })
    const it = world({ server: { validate: () => 'No.' }, tasks: { schema, refs: {}, actions: {} } })
    mount(it)
    await it.tasks.create({ address: { street: 'Bad' } })
    await it.sync()
    await page.getByText('Data').click()
    await submit('Corrected fields', '{"address": {"stret": "Good"}}')
    await reports('Not done: This write has no field named address.stret.')
  })

  test('adds a field that the write lacks, once the user allows that', async () => {
    const it = await rejected()
    await page.getByLabelText('Allow new fields').click()
    await submit('Corrected fields', '{"note": "Here it is"}')
    await reports('Settled')
    await it.sync()
    expect(it.remote.rows()).toMatchObject([{ title: 'Bad', note: 'Here it is' }])
  })
})
