import { describe, expect, test } from 'vitest'
import { PUMP, setUpDemo, VALVES } from './demo-harness.js'
import { eventually } from './demo-page.js'

const { newServer } = setUpDemo()

const pump = { title: PUMP, notes: 'Spares are in the van', done: false }

async function openDemo() {
  const server = await newServer()
  const app = await server.open()
  const others = (await server.tasks()).filter(({ title }) => title !== PUMP)

  /** Waits until nothing is left to send or decide, and gives what has become of the pump task on the server. */
  async function outcome() {
    await app.untilSummary('All changes synced')
    const tasks = await server.tasks()
    await eventually(async () => (await app.titles()).sort()).toEqual(tasks.map(({ title }) => title).sort())
    expect(tasks).toEqual(expect.arrayContaining(others))
    return tasks.filter((task) => !others.some(({ title }) => title === task.title))
  }
  return { app, colleague: server.colleague, server, outcome }
}

/** Renames the pump task while its request cannot arrive. A later change cannot join a write that has been tried. */
async function renamedOffline(title: string) {
  const demo = await openDemo()
  const { app } = demo
  await app.page.route('**/api/tasks/*', (route) =>
    route.request().method() === 'PATCH' ? route.abort() : route.continue(),
  )
  await app.rename(PUMP, title)
  await eventually(app.wire).toContain('PATCH /tasks no response')
  await app.flip('Go offline', true)
  await app.page.unrouteAll({ behavior: 'wait' })

  async function comeBack({ isRejected = false } = {}): Promise<void> {
    await app.untilSummary('Offline, 2 changes saved here')
    if (isRejected) await app.flip('Reject the next write', true)
    await app.flip('Go offline', false)
  }
  return { ...demo, comeBack }
}

describe('a task that was edited and then deleted', () => {
  async function editedThenDeleted() {
    const demo = await renamedOffline('Mine')
    await demo.app.remove('Mine')
    return demo
  }

  test.each([
    ['Keep mine', []],
    ['Keep theirs', [{ ...pump, title: 'Theirs' }]],
  ])("shows again beside a colleague's edit, and %s settles it", async (choice, expected) => {
    const { app, colleague, comeBack, outcome } = await editedThenDeleted()
    await colleague.edit(PUMP, { title: 'Theirs' })
    await comeBack()
    await app.untilSummary('1 change to review')
    expect(await app.sides()).toEqual({ mine: ['Deleted the task'], theirs: ['Theirs'] })
    await app.press(choice)
    expect(await outcome()).toEqual(expected)
  })

  test('shows again when the edit is rejected, and Send again deletes it', async () => {
    const { app, comeBack, outcome } = await editedThenDeleted()
    await comeBack({ isRejected: true })
    await app.task('Mine').getByText('Your delete did not go through.').waitFor()
    await app.press('Send again')
    expect(await outcome()).toEqual([])
  })

  test('asks nothing if a colleague deleted it too', async () => {
    const { colleague, comeBack, outcome } = await editedThenDeleted()
    await colleague.remove(PUMP)
    await comeBack()
    expect(await outcome()).toEqual([])
  })
})

describe('a task that was renamed twice', () => {
  async function renamedTwice() {
    const demo = await renamedOffline('First')
    await demo.app.rename('First', 'Second')
    return demo
  }

  test('saves neither name when the first is rejected and the user discards', async () => {
    const { app, comeBack, outcome } = await renamedTwice()
    await comeBack({ isRejected: true })
    await app.task('Second').getByRole('button', { name: 'Discard' }).click()
    expect(await outcome()).toEqual([pump])
  })

  test("shows the latest name beside a colleague's, and asks once", async () => {
    const { app, colleague, comeBack, outcome } = await renamedTwice()
    await colleague.edit(PUMP, { title: 'Theirs' })
    await comeBack()
    expect(await app.sides()).toEqual({ mine: ['Second'], theirs: ['Theirs'] })
    await app.press('Keep mine')
    expect(await outcome()).toEqual([{ ...pump, title: 'Second' }])
  })

  test('stops asking once the colleague chooses the same name', async () => {
    const { app, colleague, comeBack, outcome } = await renamedTwice()
    await colleague.edit(PUMP, { title: 'Theirs' })
    await comeBack()
    await app.untilStatus('Second', 'Conflict')
    await colleague.edit(PUMP, { title: 'Second' })
    expect(await outcome()).toEqual([{ ...pump, title: 'Second' }])
  })
})

test.each([
  ['Keep theirs', 'keeps my notes and tick', { title: 'Theirs', notes: 'My notes', done: true }],
  ['Discard all my changes', 'drops them too', { ...pump, title: 'Theirs' }],
])('when only the title is contested, %s %s', async (choice, _, expected) => {
  const { app, colleague, comeBack, outcome } = await renamedOffline('Mine')
  await app.edit('Mine', { Notes: 'My notes' })
  await app.tick('Mine')
  await colleague.edit(PUMP, { title: 'Theirs' })
  await comeBack()
  expect(await app.sides()).toEqual({ mine: ['Mine'], theirs: ['Theirs'] })
  await app.task('Mine').getByText('you keep your notes and checkmark').waitFor()
  await app.press(choice)
  expect(await outcome()).toEqual([expected])
})

test('editing a task whose delete was rejected keeps the task, and blames nobody', async () => {
  const { app, outcome } = await openDemo()
  await app.flip('Reject the next write', true)
  await app.startDelete(PUMP)
  await app.endUndo()
  await app.task(PUMP).getByText('Your delete did not go through.').waitFor()
  await app.rename(PUMP, 'Wanted after all')
  await app.task('Wanted after all').getByText('Your change did not go through.').waitFor()
  await app.press('Send again')
  expect(await outcome()).toEqual([{ ...pump, title: 'Wanted after all' }])
})

describe('an open editor', () => {
  /** The colleague's change has arrived once a task that they renamed after it shows its new title. */
  async function openWhile(change: (demo: Awaited<ReturnType<typeof openDemo>>) => Promise<unknown>) {
    const demo = await openDemo()
    const { app, colleague } = demo
    await app.openEditor(PUMP)
    await app.page.getByRole('textbox', { name: 'Title' }).fill('Typed slowly')
    await change(demo)
    await colleague.edit(VALVES, { title: 'Pulled' })
    await app.task('Pulled').waitFor()
    await colleague.edit(VALVES, { title: VALVES })
    await app.save({})
    return demo
  }

  test("keeps a colleague's edit of another field", async () => {
    const { app, outcome } = await openWhile(({ colleague }) => colleague.edit(PUMP, { notes: 'Their notes' }))
    await app.untilStatus('Typed slowly', 'Synced')
    expect(await outcome()).toEqual([{ ...pump, title: 'Typed slowly', notes: 'Their notes' }])
  })

  test("does not overwrite a colleague's edit of the same field", async () => {
    const { app, server } = await openWhile(({ colleague }) => colleague.edit(PUMP, { title: 'Theirs' }))
    expect(await app.sides()).toEqual({ mine: ['Typed slowly'], theirs: ['Theirs'] })
    expect(await server.titles()).toContain('Theirs')
  })

  test('keeps the typed text when a colleague deletes the task', async () => {
    const { app, outcome } = await openWhile(({ colleague }) => colleague.remove(PUMP))
    expect(await app.sides()).toEqual({ mine: ['Typed slowly'], theirs: ['Deleted the task'] })
    await app.press('Keep mine')
    expect(await outcome()).toEqual([{ ...pump, title: 'Typed slowly' }])
  })
})
