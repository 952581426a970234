import { defer, distinctUntilChanged, filter, map, type Observable } from 'rxjs'
import type { Model } from '../collections/model.js'
import { HoldfastError } from '../errors.js'
import { isSameId, type Key, type ServerId } from '../identity.js'
import type { JsonObject } from '../json.js'
import type { SqlRow } from '../ports/store.js'
import type { Journal } from '../storage/journal.js'
import { type Commit, touches } from '../storage/notice.js'
import type { StoredRow, SyncStatus } from '../storage/records.js'
import { selectAliases } from '../storage/rows-table.js'
import type { Sql } from '../storage/sql.js'
import { Decoder, live } from './live.js'
import { type Condition, mayMatch, type Selection } from './query.js'
import { selectRow, selectRows } from './query-sql.js'

/** A row as the app sees it. */
export interface Row<T> {
  key: Key
  /** Absent until the server has assigned one. */
  id?: ServerId
  data: T
  /** The status that most needs attention among this row's operations. */
  sync: { status: SyncStatus; operationId?: string }
}

export type RowAddress = Key | { id: ServerId }

/** A read that can be repeated, and can tell which changed rows could enter its result. */
export interface RowSource {
  statement(): Sql | Promise<Sql>
  mayEnter(row: StoredRow): boolean
}

export function sourceOfQuery(journal: Journal, model: Model, selection: Selection): RowSource {
  let { conditions } = selection
  return {
    async statement() {
      conditions = await withoutAliases(journal, model, selection.conditions)
      return selectRows(model.name, { ...selection, conditions })
    },
    mayEnter: ({ data }) => !!data && mayMatch(conditions, data),
  }
}

export function sourceOfRow(model: Model, which: RowAddress): RowSource {
  if (typeof which !== 'string' && !['string', 'number'].includes(typeof which?.id)) {
    throw new HoldfastError('invalid-data', `${model.name}: a row is named by its key, or by { id }.`)
  }
  return {
    statement: () => selectRow(model.name, which),
    // A key may be an alias, so while it shows nothing, any row may be its row.
    mayEnter: (row) => typeof which === 'string' || isSameId(row.id, which.id),
  }
}

export async function readRows(
  journal: Journal,
  source: RowSource,
  decoder: Decoder<Row<unknown>>,
): Promise<Row<unknown>[]> {
  const [rows] = await journal.read(await source.statement())
  return decoder.decodeAll(textsOf(rows))
}

/** Emits on a real change only. A commit of our own that cannot touch the result causes no read at all. */
export function watchRows(
  journal: Journal,
  model: Model,
  source: RowSource,
  isSingle = false,
): Observable<Row<unknown>[]> {
  return defer(() => {
    const decoder = rowDecoder(model)
    let shown = new Set<Key>()
    const concerns = (row: StoredRow): boolean =>
      shown.has(row.key) || (row.collection === model.name && !(isSingle && shown.size > 0) && source.mayEnter(row))
    const matters = ({ rows, topics }: Commit): boolean => !rows || topics.includes('everything') || rows.some(concerns)
    const read = async (): Promise<Row<unknown>[]> => {
      const rows = await readRows(journal, source, decoder)
      shown = new Set(rows.map(({ key }) => key))
      return rows
    }
    const changes$ = journal.commits$.pipe(filter((commit) => touches(commit, `rows:${model.name}`)))
    return live([changes$], read, matters)
  }).pipe(distinctUntilChanged())
}

export function watchRow(journal: Journal, model: Model, which: RowAddress): Observable<Row<unknown> | undefined> {
  return watchRows(journal, model, sourceOfRow(model, which), true).pipe(map(([row]) => row))
}

/** The text from which each Row's data was decoded. It outlasts a form that edits the data in place. */
const textsOfData = new WeakMap<object, string>()

/** One row that the schema refuses must not break the whole query, so it is reported and left out. */
export function rowDecoder({ shape, report }: Model): Decoder<Row<unknown>> {
  return new Decoder((text) => {
    const [key, id, status, operationId, json] = JSON.parse(text)
    const sync: Row<unknown>['sync'] = status === null ? { status: 'confirmed' } : { status, operationId }
    try {
      const data = shape.decode(json) as object
      textsOfData.set(data, text)
      return { key, ...(id !== null && { id }), data, sync }
    } catch (error) {
      if (Object(error).code !== 'invalid-data') throw error
      report(error, 'schema')
      return undefined
    }
  })
}

/** A Row's data as JSON: as it was read, or for a copy of a Row as it is now. */
export function dataAsRead({ shape }: Model, { data }: Row<unknown>): JsonObject {
  const text = textsOfData.get(data as object)
  return text === undefined ? shape.encode(data, { writeBytes: Number.POSITIVE_INFINITY }) : JSON.parse(text).at(-1)
}

export function textsOf(rows: SqlRow[] = []): string[] {
  return rows.map(({ row }) => String(row))
}

/** Rows refer to their target's own key, so a condition that names it by an alias must do so too. */
export async function withoutAliases(journal: Journal, { refs }: Model, conditions: Condition[]): Promise<Condition[]> {
  const keys = conditions.flatMap(({ field, values }) =>
    refs.has(field) ? values.filter((value) => typeof value === 'string') : [],
  )
  if (keys.length === 0) return conditions
  const [rows = []] = await journal.read(selectAliases(keys))
  const owners = new Map<unknown, string>(rows.map(({ key, alias_of }) => [key, String(alias_of)]))
  return conditions.map((condition) => ({
    ...condition,
    values: condition.values.map((value) => owners.get(value) ?? value),
  }))
}
