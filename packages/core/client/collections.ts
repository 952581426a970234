import { type Observable, tap } from 'rxjs'
import {
  HoldfastError,
  isServerId,
  type Key,
  type Model,
  type Models,
  NOT_AN_ID,
  type ServerId,
  type Untyped,
} from '../model/index.js'
import { createPager } from '../paging/index.js'
import {
  aggregateReading,
  countReading,
  type Reading,
  readOnce,
  rowReading,
  rowsReading,
  selectionOf,
  watchReading,
} from '../query/index.js'
import { planAction, planCreate, planDelete, planUpdate, type Target, type WritePlan } from '../replica/index.js'
import type { Journal } from '../storage/index.js'
import type { CallGate } from './call-gate.js'
import type { Collection, Writer } from './client.js'
import { attend } from './online-only.js'
import type { OpenClient } from './open-client.js'
import type { CoreHooks, LiveRead } from './plugins/core-hooks.js'
import { commitWrites, type Write } from './writing.js'

type Fields = Record<string, unknown>

/** Called whenever rows have been read. A query gives its model and its result, and a pager gives neither. */
export type OnRead = (model?: Model, result?: unknown) => void

/** Builds the public `Collection` for a model. */
export function bindCollection(
  gate: CallGate,
  models: Models,
  model: Model,
  onRead: OnRead,
  hooks: CoreHooks[],
): Collection<Untyped, Untyped, Untyped> {
  const write = async (plan: () => WritePlan): Promise<Write> => {
    const planned = plan()
    return gate.call(async (opened) => {
      const [saved] = (await commitWrites(opened, [planned])) as [Write]
      return planned.mode === 'online-only' ? attend(opened, saved) : saved
    })
  }

  const read = <T>(start: (opened: OpenClient) => Reading<T>): Promise<T> =>
    gate.call(async (opened) => {
      const result = await readOnce(opened.journal, start(opened))
      onRead(model, result)
      return result
    })
  const watch = <T>(start: (opened: OpenClient) => Reading<T>): Observable<T> =>
    gate.stream((opened) =>
      watchReading(opened.journal, () => start(opened)).pipe(tap((result) => onRead(model, result))),
    )

  const wrapped = <T>(kind: LiveRead['kind'], query: unknown, results$: Observable<T>): Observable<T> =>
    hooks.reduce((inner$, hook) => hook.wrapLive?.({ kind, model, query }, inner$) ?? inner$, results$)

  return {
    ...writerOf(model, write),
    get: (row) => read(({ journal }) => rowReading(journal, model, row)),
    find: (query: unknown) => read(({ journal, models }) => rowsReading(journal, selectionOf(models, model, query))),
    count: (query: unknown) => read(({ models }) => countReading(selectionOf(models, model, query))),
    aggregate: (query: unknown) => read<Untyped>(({ models }) => aggregateReading(models, model, query)),
    watchRow: (row) =>
      wrapped(
        'row',
        row,
        watch(({ journal }) => rowReading(journal, model, row)),
      ),
    watch: (query: unknown) =>
      wrapped(
        'rows',
        query,
        watch(({ journal, models }) => rowsReading(journal, selectionOf(models, model, query))),
      ),
    watchCount: (query: unknown) => watch(({ models }) => countReading(selectionOf(models, model, query))),
    watchAggregate: (query: unknown) => watch<Untyped>(({ models }) => aggregateReading(models, model, query)),
    pull: (options) => gate.call(({ puller }) => (model.remote.isLocal ? undefined : puller.pull(model, options))),
    pullRow: (row) =>
      gate.call(async ({ journal, puller }) => {
        const reading = rowReading(journal, model, row)
        const id = await serverIdOf(journal, model, row)
        if (id !== undefined && !model.remote.isLocal) await puller.pullRow(model, id)
        return readOnce(journal, reading)
      }),
    readFile: (row, name, { signal } = {}) =>
      gate.call(({ files }) => {
        if (files && model.files.has(name))
          return files.reader.read(model, String(Object(row).key ?? row), name, signal)
        throw new HoldfastError('invalid-data', `${model.name}: the collection declares no file named ${name}.`)
      }),
    pager(options) {
      const pager = createPager(gate, models, model, options)
      return { ...pager, state$: wrapped('pager', options, pager.state$.pipe(tap(() => onRead()))) }
    },
  }
}

/** The server id of a row, or `undefined` if its create is unconfirmed and there is nothing to read yet. */
async function serverIdOf(
  journal: Journal,
  { name }: Model,
  row: Key | { id: ServerId },
): Promise<ServerId | undefined> {
  if (typeof row !== 'string') {
    if (isServerId(row.id)) return row.id
    throw new HoldfastError('invalid-data', `${name}: id ${NOT_AN_ID}`)
  }
  const stored = await journal.inspect((draft) => draft.row(row))
  if (stored?.collection !== name) throw new HoldfastError('not-found', `${name}: no row has this key.`)
  return !stored.copy && stored.operations[0]?.kind === 'create' ? undefined : stored.id
}

export async function transaction(
  gate: CallGate,
  models: Models,
  build: (collections: Fields) => unknown,
): Promise<Write[]> {
  const plans: WritePlan[] = []
  let isBuilding = true
  const add = (plan: () => WritePlan): { key: Key } => {
    if (!isBuilding)
      throw new HoldfastError('invalid-config', 'This transaction is over. Its writes must be made synchronously.')
    const planned = plan()
    if (planned.mode === 'online-only')
      throw new HoldfastError('invalid-config', 'An online-only write cannot be part of a transaction.')
    plans.push(planned)
    return { key: planned.key }
  }

  const result = build(Object.fromEntries([...models].map(([name, model]) => [name, writerOf(model, add)])))
  isBuilding = false
  if (result instanceof Promise) {
    result.catch(() => {})
    throw new HoldfastError('invalid-config', 'The function of a transaction must be synchronous. Nothing was saved.')
  }
  return gate.call((opened) => commitWrites(opened, plans))
}

function writerOf<Result>(
  model: Model,
  submit: (plan: () => WritePlan) => Result,
): Writer<Untyped, Untyped, Fields, Result> {
  return {
    create: (data, options) => submit(() => planCreate(model, data, options)),
    update: (row: Target, change: Partial<Fields>, options?: { files?: unknown }) =>
      submit(() => planUpdate(model, row, change, options)),
    delete: (row: Target, options?: { holdMs?: number }) => submit(() => planDelete(model, row, options)),
    run: (name: PropertyKey, row: Target, input?: unknown) => submit(() => planAction(model, String(name), row, input)),
  }
}
