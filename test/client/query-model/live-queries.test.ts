import { deepStrictEqual, ok } from 'node:assert'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { collection } from 'holdfast'
import { fullText } from 'holdfast/search'
import { fakeServer, testDevice, virtualClock } from 'holdfast/testing'
import { map, type Observable } from 'rxjs'
import { it, vi } from 'vitest'
import { z } from 'zod'
import { type Question, type Scenario, type Step, scenario, type Write } from './arbitraries.js'
import { COLLATED, Model, type Name, REFS, SEARCHED, type StoredRow, type Tables } from './model.js'

// For a longer run: QUERY_RUNS=2000 QUERY_SEED=2 npx vitest run --project node live-queries
const numRuns = Number(process.env.QUERY_RUNS ?? 10)
const seed = Number(process.env.QUERY_SEED ?? 1)

const NAMES = Object.keys(REFS) as Name[]
const COMMON_INDEXES = [['name'], ['open', 'size'], ['any'], ['any.*'], ['info.name']]
const INDEXES: Record<Name, string[][]> = {
  sites: COMMON_INDEXES,
  tags: COMMON_INDEXES,
  visits: [...COMMON_INDEXES, ['siteId', 'info.name'], ['tags']],
  findings: [...COMMON_INDEXES, ['visitId', 'open'], ['parts.*.tagId'], ['parts.*.name']],
}

const key = z.string().nullish()
const Named = z.object({ name: z.string(), size: z.number().nullable(), open: z.boolean(), any: z.any() }).partial()
const Common = Named.extend({ info: Named.pick({ name: true }).optional() })
const SCHEMAS = {
  sites: Common,
  tags: Common,
  visits: Common.extend({ siteId: key, tags: z.array(z.string()) }),
  findings: Common.extend({ visitId: key, parts: z.array(Named.extend({ tagId: key })).optional() }),
}

function open({ indexed, typed, onDelete }: Scenario) {
  const clock = virtualClock()
  const server = fakeServer({ clock })
  const declare = (name: Name) =>
    collection<any>({
      schema: typed ? SCHEMAS[name] : z.record(z.string(), z.any()),
      remote: server.remote(name),
      refs: Object.fromEntries(Object.entries(REFS[name]).map(([path, to]) => [path, { to, onDelete }])),
      collate: COLLATED[name],
      indexes: indexed ? INDEXES[name] : [],
      search: name === 'findings' ? fullText(SEARCHED) : undefined,
    })
  const collections = Object.fromEntries(NAMES.map((name) => [name, declare(name)]))
  const device = testDevice({ collections, http: server.http, now: clock.now })
  return { server, device, tabs: [device.client, device.openTab()] as any[] }
}
type App = ReturnType<typeof open>

async function readTables(tab: any): Promise<Tables> {
  const tables = NAMES.map(async (name) => [name, await tab.collections[name].find()])
  return Object.fromEntries(await Promise.all(tables))
}

const pickFrom = <T>(items: T[], pick: number): T | undefined => items[pick % items.length]

/** Replaces each pointer such as "@sites:2" in `value`. */
function withPointers(value: unknown, resolve: (name: Name, pick: number) => unknown): any {
  return JSON.parse(JSON.stringify(value), (_, item) => {
    const [, name, pick] = (typeof item === 'string' && item.match(/^@(\w+):(\d)$/)) || []
    return name ? (resolve(name as Name, Number(pick)) ?? '') : item
  })
}
const withKeys = (value: unknown, tables: Tables) => withPointers(value, (to, pick) => pickFrom(tables[to], pick)?.key)

function writeOnServer({ server }: App, { kind, name, pick, data }: Write): void {
  const idOf = (to: Name, index: number) => pickFrom(server.collection(to).rows(), index)?.id
  const [rows, id] = [server.collection(name), idOf(name, pick)]
  if (kind === 'create' || id === undefined) rows.create(withPointers(data, idOf))
  else if (kind === 'update') rows.update(id, withPointers(data, idOf))
  else rows.delete(id)
}

function writeInTab(tab: any, tables: Tables, { kind, name, pick, data }: Write): Promise<unknown> {
  const [rows, row] = [tab.collections[name], pickFrom(tables[name], pick)]
  if (kind === 'create' || !row) return rows.create(withKeys(data, tables))
  return kind === 'update' ? rows.update(row.key, withKeys(data, tables)) : rows.delete(row.key)
}

async function pull(tab: any): Promise<void> {
  for (const name of NAMES) await tab.collections[name].pull()
}

async function take(app: App, step: Step): Promise<void> {
  const [here, other] = app.tabs
  if ('writes' in step) {
    if (step.kind === 'server') {
      for (const write of step.writes) writeOnServer(app, write)
      return pull(here)
    }
    // The writes share a commit. One is refused if an earlier one has deleted its row.
    const tables = await readTables(here)
    const writes = step.writes.map((write) => writeInTab(step.kind === 'here' ? here : other, tables, write))
    await Promise.all(writes.map((write) => write.catch((error) => ok(error.code === 'not-found', error))))
  } else if (step.kind === 'sync') await here.sync()
  else if (step.kind === 'pull') await pull(pickFrom(app.tabs, step.pick))
  else {
    const operation = pickFrom(await here.outbox.list(), step.pick)
    if (operation) await here.outbox.discard(operation)
  }
}

async function streamOf(tab: any, { kind, name, query }: Question): Promise<Observable<any>> {
  const rows = tab.collections[name]
  if (kind !== 'pager') return rows[{ find: 'watch', count: 'watchCount', aggregate: 'watchAggregate' }[kind]](query)
  const pager = rows.pager({ ...query, pageSize: 100 })
  await pager.refresh()
  return pager.state$.pipe(map((state: any) => state.rows))
}

const byKey = (rows: StoredRow[]) => rows.toSorted((a, b) => (a.key < b.key ? -1 : 1))

function checkResult(model: Model, { kind, name, query }: Question, actual: any): void {
  const expected = model[kind === 'pager' ? 'find' : kind](name, query)
  if (kind === 'pager') {
    // The server's order breaks ties, and unconfirmed creates stand at the end.
    const placed = actual.filter((row: StoredRow) => row.id !== undefined)
    const sorted = placed.toSorted((a: StoredRow, b: StoredRow) => model.order(name, query.orderBy ?? {}, a, b))
    deepStrictEqual(actual.slice(0, placed.length), sorted)
  }
  const inAnyOrder = kind === 'pager' || (kind === 'find' && query.search && !query.orderBy)
  if (inAnyOrder) deepStrictEqual(byKey(actual), byKey(expected as StoredRow[]))
  else deepStrictEqual(actual, expected)
}

/** A row or a group that is as it was must be the same object, also among the related rows of one that has changed. */
function checkIdentity(before: any, after: any): void {
  const identify = (item: any) => item.key ?? JSON.stringify(item.group)
  const listed = (value: any) => [value].flat().filter((item) => typeof item === 'object')
  for (const item of listed(after)) {
    const earlier = listed(before).find((other) => identify(other) === identify(item))
    if (!earlier || earlier === item) continue
    ok(!isDeepStrictEqual(earlier, item), `${JSON.stringify(item)} is unchanged, but is a new object`)
    for (const label in item.related) checkIdentity(earlier.related[label], item.related[label])
  }
}

async function watch(tab: any, question: Question) {
  const emitted: unknown[] = []
  const errors: unknown[] = []
  const stream = await streamOf(tab, question)
  stream.subscribe({ next: (value) => emitted.push(value), error: (error) => errors.push(error) })
  return (model: Model) => {
    if (errors.length > 0) throw errors[0]
    ok(emitted.length > 0, 'nothing was emitted')
    checkResult(model, question, emitted.at(-1))
    for (; emitted.length > 1; emitted.shift()) {
      // A pager also emits when a load state changes.
      ok(question.kind === 'pager' || !isDeepStrictEqual(emitted[0], emitted[1]), 'the same result was emitted twice')
      checkIdentity(emitted[0], emitted[1])
    }
  }
}

async function run(given: Scenario): Promise<void> {
  const app = open(given)
  const [here] = app.tabs
  try {
    for (const name of NAMES)
      for (const data of given.rows[name]) writeOnServer(app, { kind: 'create', name, pick: 0, data })
    await pull(here)
    const questions: Question[] = withKeys(given.questions, await readTables(here))
    const checks: ((model: Model) => void)[] = []
    for (const tab of app.tabs) for (const question of questions) checks.push(await watch(tab, question))

    for (const step of [undefined, ...given.steps]) {
      if (step) await take(app, step)
      await nextTurn()
      const checkAll = async () => {
        const model = new Model(await readTables(here))
        for (const check of checks) check(model)
      }
      await vi.waitFor(checkAll, { interval: 2, timeout: 10_000 })
    }
    const model = new Model(await readTables(here))
    for (const question of questions.filter(({ kind }) => kind !== 'pager')) {
      checkResult(model, question, await here.collections[question.name][question.kind](question.query))
    }
  } finally {
    await app.device.close()
  }
}

it(
  'live queries agree with a plain model in both tabs, emit only changes, and keep unchanged rows',
  async () => {
    await fc.assert(fc.asyncProperty(scenario, run), { seed, numRuns, endOnFailure: true })
  },
  numRuns * 20_000,
)
