import { type Store, snapshot } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { fakeServer, testDevice } from 'holdfast/testing'
import { defer, finalize, type Observable } from 'rxjs'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { memoryFiles } from '../../packages/sqlite/memory-files.js'
import { collectionsOn, type Mounted, type Props, type TaskClient } from './model.js'
import { mountReact } from './react/mount.js'
import { mountSvelte } from './svelte/mount.svelte.js'
import { mountVue } from './vue/mount.js'

const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000, interval: 10 })

function account(name = 'first') {
  const server = fakeServer({ changes: false })
  const device = testDevice({ account: name, collections: collectionsOn(server), http: server.http })
  onTestFinished(device.close)
  const { tasks } = device.client.collections
  const add = async (title: string, done = false) => (await tasks.create({ title, done })).key

  /** Makes a task that the user has renamed to `title`, and a colleague to something else. */
  async function addInConflict(title: string): Promise<string> {
    const key = await add('Before')
    await device.client.sync()
    const row = (await tasks.get(key))!
    server.collection('tasks').update(row.id!, { title: 'Theirs' })
    await tasks.update(row, { title })
    await device.client.sync()
    return key
  }
  return { server, client: device.client, tasks, add, addInConflict }
}

/** Counts the subscriptions to a client's live queries, and its open pagers. */
function meter({ collections: { tasks } }: TaskClient) {
  const counts = { started: 0, open: 0, pagers: 0 }
  const { watch, pager } = tasks
  const counted = <T>(stream: Observable<T>): Observable<T> =>
    defer(() => {
      counts.started++
      counts.open++
      return stream.pipe(finalize(() => counts.open--))
    })
  tasks.watch = (query) => counted(watch(query))
  tasks.pager = (options) => {
    const real = pager(options)
    counts.pagers++
    const close = (): void => {
      counts.pagers--
      real.close()
    }
    return { ...real, close }
  }
  return counts
}

describe.each([
  ['React', mountReact],
  ['Vue', mountVue],
  ['Svelte', mountSvelte],
])('%s', (_, mount: (target: Element, props: Props) => Mounted) => {
  function show(given: Partial<Props>) {
    const target = document.body.appendChild(document.createElement('div'))
    const label = vi.fn<Props['label']>(({ data }) => data.title)
    let props: Props = { where: {}, label, ...given }
    const app = mount(target, props)
    onTestFinished(() => target.remove())
    return {
      label,
      unmount: app.unmount,
      update(change: Partial<Props>) {
        props = { ...props, ...change }
        return app.update(props)
      },
      text: (selector?: string) => (selector ? target.querySelector(selector) : target)?.textContent?.trim(),
      titles: () => [...target.querySelectorAll('li')].map((item) => item.textContent),
      problems: () => [...target.querySelectorAll('.problem')].map((item) => item.textContent.trim()),
      click: (selector: string) => target.querySelector<HTMLElement>(selector)!.click(),
    }
  }

  test('tells loading, empty and error apart', async () => {
    const app = show({ client: account().client })
    expect(app.text('#state')).toBe('loading')
    await eventually(() => app.text('#state')).toBe('ready')
    expect(app.titles()).toEqual([])

    await app.update({ where: { title: { in: 'not a list' as never } } })
    await eventually(() => app.text('#state')).toBe('invalid-data')
    await app.update({ where: {} })
    await eventually(() => app.text('#state')).toBe('ready')
  })

  test('marks the rows of a snapshot as provisional until the database has answered', async () => {
    const [real, files] = [sqlite({ name: 'snapshot', memory: true }), memoryFiles()]
    let opening = Promise.resolve()
    const store: Store = {
      erase: real.erase,
      open(name, options) {
        options?.onSnapshotFiles?.(files)
        return opening.then(() => real.open(name))
      },
    }
    const server = fakeServer({ changes: false })
    const plugins = [snapshot({ collections: ['tasks'] })]
    const device = testDevice({ store, plugins, collections: collectionsOn(server), http: server.http })
    onTestFinished(device.close)
    await device.client.collections.tasks.create({ title: 'Kept', done: false })
    const app = show({ client: device.client })
    await eventually(app.titles).toEqual(['Kept'])
    await device.client.close()

    let open = () => {}
    opening = new Promise((resolve) => {
      open = resolve
    })
    await app.update({ client: device.openTab() })
    await eventually(() => [app.text('#state'), app.titles()]).toEqual(['provisional', ['Kept']])
    open()
    await eventually(() => [app.text('#state'), app.titles()]).toEqual(['ready', ['Kept']])
  })

  test('shows a write in the rows, the outbox and the status until it is confirmed', async () => {
    const { client } = account()
    const app = show({ client })
    app.click('#add')
    const shown = () => [app.titles(), app.text('#outbox'), app.text('#pending')]
    await eventually(shown).toEqual([['Added'], 'create', '1'])
    await client.sync()
    await eventually(shown).toEqual([['Added'], '', '0'])
  })

  test('follows one row from selection to deletion', async () => {
    const { client, tasks, add } = account()
    const key = await add('One')
    const app = show({ client })
    await eventually(() => app.text('#row')).toBe('ready')
    await app.update({ selected: key })
    await eventually(() => app.text('#row')).toBe('One pending')
    await client.sync()
    await eventually(() => app.text('#row')).toBe('One confirmed')
    await tasks.delete(key)
    await eventually(() => app.text('#row')).toBe('ready')
  })

  test('writes on the Row that it shows', async () => {
    const { client, server, add } = account()
    const app = show({ client, selected: await add('One') })
    await client.sync()
    await eventually(() => app.text('#row')).toBe('One confirmed')
    app.click('#tick')
    await eventually(() => app.text('#row')).toBe('One pending')
    await client.sync()
    expect(server.collection('tasks').rows()).toMatchObject([{ title: 'One', done: true }])
  })

  test('shows one problem for a row with two writes, until one decision settles it', async () => {
    const { client, server, tasks, addInConflict } = account()
    const app = show({ client })
    await eventually(() => app.text('#problems')).toBe('ready')
    expect(app.problems()).toEqual([])

    const key = await addInConflict('Mine')
    await eventually(app.problems).toEqual(['Mine conflict title'])
    await tasks.update((await tasks.get(key))!, { title: 'Mine again' })
    await eventually(() => [app.problems(), app.text('#outbox')]).toEqual([
      ['Mine again conflict title'],
      'update,update',
    ])

    app.click('.problem')
    await eventually(app.problems).toEqual([])
    await client.sync()
    expect(server.collection('tasks').rows()).toMatchObject([{ title: 'Mine again' }])
  })

  test('narrows the operations and the problems by a query, and follows it as it changes', async () => {
    const { client, add, addInConflict } = account()
    await addInConflict('First')
    const key = await addInConflict('Second')
    await add('Unsent')
    const app = show({ client })
    const shown = () => [app.text('#outbox'), app.problems()]
    await eventually(shown).toEqual(['update,update,create', ['First conflict title', 'Second conflict title']])

    await app.update({ outboxQuery: { key } })
    await eventually(shown).toEqual(['update', ['Second conflict title']])
    await app.update({ outboxQuery: { key } })
    expect(shown()).toEqual(['update', ['Second conflict title']])
    await app.update({ outboxQuery: { status: ['pending'] } })
    await eventually(() => [...shown(), app.text('#problems')]).toEqual(['create', [], 'ready'])
    await app.update({ outboxQuery: { limit: -1 } })
    await eventually(() => app.text('#problems')).toBe('invalid-data')
  })

  test('subscribes again for a different query, and not for an equal one', async () => {
    const { client, add } = account()
    await Promise.all([add('Open'), add('Done', true)])
    const counts = meter(client)
    const app = show({ client, where: { done: false } })
    await eventually(app.titles).toEqual(['Open'])

    const { started } = counts
    await app.update({ where: { done: false } })
    expect(app.titles()).toEqual(['Open'])
    await app.update({ where: { done: true } })
    await eventually(app.titles).toEqual(['Done'])
    expect(counts).toMatchObject({ started: started + 1, open: 1 })
  })

  test('renders one row when one of 1,000 changes', async () => {
    const { client, tasks, add } = account()
    const keys = await Promise.all(Array.from({ length: 1000 }, (_, index) => add(`Task ${index}`)))
    const app = show({ client })
    await eventually(() => app.titles().length).toBe(1000)

    app.label.mockClear()
    await tasks.update(keys[500]!, { title: 'Task 500, edited' })
    await eventually(app.titles).toContain('Task 500, edited')
    // StrictMode renders twice, so this counts rows and not calls.
    expect(new Set(app.label.mock.calls.map(([row]) => row.key))).toEqual(new Set([keys[500]]))
  })

  test('pages, and reports options that the pager refuses', async () => {
    const { client, server } = account()
    for (const title of 'abcde') server.collection('tasks').create({ title, done: false })
    const app = show({ client, pageSize: 2 })
    await eventually(() => app.text('#pager')).toBe('a,b')
    app.click('#pager')
    await eventually(() => app.text('#pager')).toBe('a,b,c,d')
    await app.update({ pageSize: 0 })
    await eventually(() => app.text('#pager')).toBe('invalid-config')
  })

  test('shows nothing of the old account in the render that swaps the client', async () => {
    const [first, second] = [account('first'), account('second')]
    const selected = await first.add('Secret')
    await second.add('Public')
    const app = show({ client: first.client, selected, pageSize: 2 })
    await eventually(() => app.text()?.match(/Secret/g)?.length).toBe(3)
    await eventually(() => app.text('#outbox')).toBe('create')

    await app.update({ client: second.client })
    expect(app.text()).not.toMatch(/Secret|create/)
    await eventually(app.titles).toEqual(['Public'])
    app.click('#add')
    await eventually(app.titles).toEqual(['Added', 'Public'])
    expect(await first.tasks.find()).toHaveLength(1)
  })

  test('waits for a client, and takes the rows away when it is signed out', async () => {
    const { client, add } = account()
    await add('Secret')
    const app = show({ client: undefined })
    expect(app.text('#state')).toBe('loading')
    await app.update({ client })
    await eventually(app.titles).toEqual(['Secret'])
    await client.logout({ unsent: 'discard' })
    await eventually(() => app.text('#state')).toBe('closed')
    expect(app.titles()).toEqual([])
  })

  test('lets go of its queries and pagers on unmounting', async () => {
    const { client } = account()
    const counts = meter(client)
    const app = show({ client, pageSize: 2 })
    await eventually(() => counts).toMatchObject({ open: 1, pagers: 1 })
    app.unmount()
    await eventually(() => counts).toMatchObject({ open: 0, pagers: 0 })
  })
})
