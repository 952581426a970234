import { tap } from 'rxjs'
import type { Untyped } from '../collections/definition.js'
import type { Model, Models } from '../collections/model.js'
import { HoldfastError } from '../errors.js'
import type { Key } from '../identity.js'
import type { Target } from '../outbox/targets.js'
import { planAction, planCreate, planDelete, planUpdate, type WritePlan } from '../outbox/writes.js'
import { createPager } from '../paging/pager.js'
import { selectionOf } from '../queries/query.js'
import { RowDecoder } from '../queries/row-decoder.js'
import { readRows, sourceOfQuery, sourceOfRow, watchRow, watchRows } from '../queries/rows.js'
import type { Access } from './access.js'
import type { Collection, Writer } from './client.js'
import { attend } from './online-only.js'
import { commitWrites, type Write } from './writing.js'

type Fields = Record<string, unknown>

/** `onRead` is called whenever rows have been read. */
export function bindCollection(
  access: Access,
  model: Model,
  onRead: () => void,
): Collection<Untyped, Untyped, Untyped> {
  const write = async (plan: () => WritePlan): Promise<Write> => {
    const planned = plan()
    return access.call(async (parts) => {
      const [saved] = (await commitWrites(parts, [planned])) as [Write]
      return planned.mode === 'online-only' ? attend(parts, saved) : saved
    })
  }

  return {
    ...writerOf(model, write),
    get: (row) =>
      access.call(
        async ({ engine }) =>
          (
            await readRows(engine.journal, sourceOfRow(model, row), new RowDecoder(engine.journal, model)).finally(
              onRead,
            )
          )[0],
      ),
    find: (query) =>
      access.call(({ engine: { journal } }) =>
        readRows(
          journal,
          sourceOfQuery(journal, model, selectionOf(model, query)),
          new RowDecoder(journal, model),
        ).finally(onRead),
      ),
    watch: (query) =>
      access.stream(({ engine: { journal } }) =>
        watchRows(journal, model, sourceOfQuery(journal, model, selectionOf(model, query))).pipe(tap(onRead)),
      ),
    watchRow: (row) => access.stream(({ engine }) => watchRow(engine.journal, model, row).pipe(tap(onRead))),
    pull: (options) => access.call(({ puller }) => puller.pull(model, options)),
    pager(options) {
      const pager = createPager(access, model, options)
      return { ...pager, state$: pager.state$.pipe(tap(onRead)) }
    },
  }
}

export async function transaction(
  access: Access,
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
  return access.call((parts) => commitWrites(parts, plans))
}

function writerOf<Result>(
  model: Model,
  submit: (plan: () => WritePlan) => Result,
): Writer<Untyped, Untyped, Fields, Result> {
  return {
    create: (data, options) => submit(() => planCreate(model, data, options)),
    update: (row: Target, change: Partial<Fields>) => submit(() => planUpdate(model, row, change)),
    delete: (row: Target) => submit(() => planDelete(model, row)),
    run: (name: PropertyKey, row: Target, input?: unknown) => submit(() => planAction(model, String(name), row, input)),
  }
}
