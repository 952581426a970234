import { filter, firstValueFrom, type Observable, shareReplay } from 'rxjs'
import { check } from '../page/measure.js'
import { taskAt } from '../tasks.js'
import type { Comparison, Sample } from '../workload.js'
import { type App, megabytesWritten } from './app.js'

/** Work whose cost for each item must not depend on its size. */
export interface Growth {
  /** The usual size. It also runs at ten times that. */
  size: number
  /** For each metric that is a cost for one item: its line in the table. */
  costs: Record<string, string>
  /** More lines, about the larger size. */
  others?: Comparison[]
  run(app: App, size: number): Promise<Sample>
}

/** The CPU time of `work` for each of its items, in milliseconds. */
async function cpuForEach(items: number, work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage()
  await work()
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000 / items
}

const rowsOf = (count: number, more: object = {}) =>
  Array.from({ length: count }, (_, rank) => ({ title: taskAt(rank).title, rank, likes: 0, ...more }))
const until = <T>(stream: Observable<T>, isSo: (value: T) => boolean): Promise<T> =>
  firstValueFrom(stream.pipe(filter(isSo)))

async function drainOf({ api, client, tasks }: App, size: number, isWatched: boolean): Promise<number> {
  const before = api.writes
  await Promise.all(rowsOf(size).map((row) => tasks.create(row)))
  const lists$ = client.outbox.watch().pipe(shareReplay(1))
  if (isWatched) await until(lists$, ({ length }) => length === size)
  const cost = await cpuForEach(size, async () => {
    await client.sync()
    if (isWatched) await until(lists$, ({ length }) => length === 0)
  })
  check('the number of writes that the server got', api.writes - before, size)
  return cost
}

const watchedDrain: Growth = {
  size: 2000,
  costs: { watched: 'Send a write, with `outbox.watch()` open' },
  others: [{ work: 'The same, against no watch', metric: 'watched', theirMetric: 'plain', target: { within: 1.3 } }],
  run: async (app, size) => ({ plain: await drainOf(app, size, false), watched: await drainOf(app, size, true) }),
}

const pullBesideCreates: Growth = {
  size: 3000,
  costs: { pull: 'Pull a row, beside a third as many creates that are being retried' },
  async run({ api, client, tasks }, size) {
    api.isFailing = true
    await Promise.all(rowsOf(size / 3).map((row) => tasks.create({ ...row, title: `Mine ${row.rank}` })))
    await client.sync()
    const tried = (await client.outbox.list()).filter(({ attempts }) => attempts > 0)
    check('the number of creates that were tried', tried.length, size / 3)
    api.rows = rowsOf(size)
    const pull = await cpuForEach(size, () => tasks.pull())
    check('the number of rows', await tasks.count(), size + size / 3)
    return { pull }
  },
}

const actionsOnOneRow: Growth = {
  size: 150,
  costs: { queue: 'Queue an action, of many on one row', send: 'Send such an action' },
  async run({ api, client, tasks }, size) {
    api.rows = rowsOf(1)
    const { key } = (await tasks.pullRow({ id: 0 }))!
    const queue = await cpuForEach(size, async () => {
      for (let count = 0; count < size; count++) await tasks.run('like', key)
    })
    check('the likes on screen', (await tasks.get(key))?.data.likes, size)
    const send = await cpuForEach(size, () => client.sync())
    check('the likes on the server', api.rows[0]?.likes, size)
    return { queue, send }
  },
}

const WRITES = 200

const writeUnderWatch: Growth = {
  size: 3000,
  costs: {
    edit: 'Edit a row, under a `watch()` of all rows',
    move: 'Move a row in that result',
    add: 'Add a row to that result',
  },
  async run({ api, tasks }, size) {
    api.rows = rowsOf(size)
    await tasks.pull()
    const rows$ = tasks.watch({ orderBy: { rank: 'asc' } }).pipe(shareReplay(1))
    const rows = await firstValueFrom(rows$)
    const middle = size / 2
    const each = (write: (step: number) => Promise<unknown>): Promise<number> =>
      cpuForEach(WRITES, async () => {
        for (let step = 0; step < WRITES; step++) await write(step)
      })
    const edit = await each(async (step) => {
      await tasks.update(rows[middle + step]!.key, { title: 'Edited' })
      await until(rows$, (shown) => shown[middle + step]?.data.title === 'Edited')
    })
    const move = await each(async (step) => {
      const { key } = await tasks.update(rows[middle + step]!.key, { rank: -1 - step })
      await until(rows$, ([first]) => first?.key === key)
    })
    const add = await each(async (step) => {
      await tasks.create({ title: 'New', rank: middle, likes: 0 })
      await until(rows$, ({ length }) => length === size + step + 1)
    })
    return { edit, move, add }
  },
}

const unchangedPull: Growth = {
  size: 3000,
  costs: { again: 'Pull an unchanged row again' },
  others: [
    { work: 'The same, against the first pull', metric: 'again', theirMetric: 'first', target: { within: 0.5 } },
    { work: 'Written by that pull, against the first', metric: 'writtenAgain', theirMetric: 'written', unit: 'MB' },
  ],
  async run({ api, tasks }, size) {
    api.rows = rowsOf(size)
    const start = megabytesWritten()
    const first = await cpuForEach(size, () => tasks.pull())
    const between = megabytesWritten()
    const again = await cpuForEach(size, () => tasks.pull())
    const [written, writtenAgain] = [between - start, megabytesWritten() - between]
    check('the number of rows', await tasks.count(), size)
    return { first, again, written, writtenAgain }
  },
}

const discardParent: Growth = {
  size: 300,
  costs: { discard: 'Discard a child, with its unsent parent' },
  async run({ client, tasks }, size) {
    const { key: parent } = await tasks.create(rowsOf(1)[0]!)
    await Promise.all(rowsOf(size, { parent }).map((row) => tasks.create(row)))
    const [operation] = await client.outbox.list({ key: parent })
    const discard = await cpuForEach(size, () => client.outbox.discard(operation!))
    check('the number of rows', await tasks.count(), 0)
    return { discard }
  },
}

const deleteEverything: Growth = {
  size: 3000,
  costs: { remove: 'Remove a row of 2 kB, when the server has deleted all' },
  others: [{ work: 'On disk afterwards, against before', metric: 'after', theirMetric: 'before', unit: 'MB' }],
  async run({ api, tasks, megabytesOnDisk }, size) {
    api.rows = rowsOf(size, { notes: 'x'.repeat(2000) })
    await tasks.pull()
    const before = megabytesOnDisk()
    api.rows = []
    const remove = await cpuForEach(size, () => tasks.pull())
    check('the number of rows', await tasks.count(), 0)
    return { remove, before, after: megabytesOnDisk() }
  },
}

const emptyObjects = (count: number): string => `[${Array(count).fill('{}')}]`
const listOf = (rows: number, objectsInEach: number): string => {
  const items = Array.from(
    { length: rows },
    (_, id) => `{"id":${id},"title":"","rank":0,"notes":${emptyObjects(objectsInEach)}}`,
  )
  return `{"items":[${items}]}`
}

const nestedObjects: Growth = {
  size: 100_000,
  costs: { store: 'Store an empty object, of many in one response' },
  others: [{ work: 'Refuse a response of 30 MB with ten million', metric: 'refuse' }],
  async run({ api, tasks }, size) {
    api.listText = listOf(size / 1000, 1000)
    const store = await cpuForEach(size, () => tasks.pull())
    check('the number of rows', await tasks.count(), size / 1000)
    api.listText = listOf(10_000, 1000)
    let code: unknown
    const refuse = await cpuForEach(1, async () => {
      code = await tasks.pull().catch((error) => error.code)
    })
    check('the error', code, 'limit-exceeded')
    return { store, refuse }
  },
}

/** By the name that the command line takes. */
export const growths: Record<string, Growth> = {
  'watched-drain': watchedDrain,
  'pull-beside-creates': pullBesideCreates,
  actions: actionsOnOneRow,
  'large-watch': writeUnderWatch,
  'unchanged-pull': unchangedPull,
  discard: discardParent,
  delete: deleteEverything,
  objects: nestedObjects,
}
