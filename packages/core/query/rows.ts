import { defer, distinctUntilChanged, filter, map, type Observable } from 'rxjs'
import { HoldfastError, isSameId, type Key, type Model, type Row, type ServerId, type SqlRow } from '../model/index.js'
import { type Commit, type Journal, type Sql, type StoredRow, selectAliases, touches } from '../storage/index.js'
import { live } from './live.js'
import { type Condition, mayMatch, type Selection } from './query.js'
import { selectRow, selectRows } from './query-sql.js'
import { RowDecoder } from './row-decoder.js'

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
    // The key may be an alias, so until a row is found, any changed row could be the one.
    mayEnter: (row) => typeof which === 'string' || isSameId(row.id, which.id),
  }
}

export async function readRows(journal: Journal, source: RowSource, decoder: RowDecoder): Promise<Row<unknown>[]> {
  const [rows] = await journal.read(await source.statement())
  const decoded = decoder.decodeAll(textsOf(rows))
  return (await decoder.repair()) ? readRows(journal, source, decoder) : decoded
}

/** Emits the rows whenever they change. A commit of this tab that cannot affect the result causes no read. */
export function watchRows(
  journal: Journal,
  model: Model,
  source: RowSource,
  isSingle = false,
): Observable<Row<unknown>[]> {
  return defer(() => {
    const decoder = new RowDecoder(journal, model)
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

export function textsOf(rows: SqlRow[] = []): string[] {
  return rows.map(({ row }) => String(row))
}

/** Replaces aliases in the conditions with the rows' own keys, because reference fields store only those. */
export async function withoutAliases(journal: Journal, { refs }: Model, conditions: Condition[]): Promise<Condition[]> {
  const isRef = (field: string): boolean => refs.some(({ path }) => path === field)
  const keys = conditions.flatMap(({ field, values }) =>
    isRef(field) ? values.filter((value) => typeof value === 'string') : [],
  )
  if (keys.length === 0) return conditions
  const [rows = []] = await journal.read(selectAliases(keys))
  const owners = new Map<unknown, string>(rows.map(({ key, alias_of }) => [key, String(alias_of)]))
  return conditions.map((condition) =>
    isRef(condition.field)
      ? { ...condition, values: condition.values.map((value) => owners.get(value) ?? value) }
      : condition,
  )
}
