import { dequal } from 'dequal/lite'
import { EACH, type Json, type Model, type Models, type SqlRow, textOfSortKey } from '../model/index.js'
import { join, raw, type Sql, sql } from '../storage/index.js'
import { visibleWhere } from './conditions.js'
import { Decoder } from './live.js'
import { hasEach, isCollated, type Operand, operandAt, refuse, refuseSize, singleOperandAt } from './operand.js'
import type { Group } from './query-types.js'
import type { Reading } from './reading.js'
import { isSelected } from './result-part.js'
import { changesLookup } from './rows.js'
import { lookedUpBy, optionsOf } from './selection.js'
import { eachAlias, eachOf, onRowOf, sortSql, valuesSql } from './value-sql.js'
import { type Condition, conditionOf } from './where.js'

type Option = (typeof OPTIONS)[number]

/** One path in one option, and the name of its column in the SQL. */
interface Column {
  option: Option
  path: string
  operand: Operand
  name: string
}

const OPTIONS = ['groupBy', 'sum', 'min', 'max'] as const
const MAX_PATHS = 20

/** Checks an `Aggregation`. Its result is read again after each change to a row that it counts. */
export function aggregateReading(models: Models, model: Model, query: unknown): Reading<Group[]> {
  const options = optionsOf(model, query, 'an aggregate', ['where', ...OPTIONS])
  const columns = OPTIONS.flatMap((option) => columnsOf(models, model, option, options[option] ?? []))
  if (columns.filter(({ option, operand }) => option === 'groupBy' && hasEach(operand)).length > 1)
    refuse(model, "groupBy can have only one path with a '*'.")
  let where = conditionOf({ models, size: 0 }, model, options.where)
  const lookedUp = lookedUpBy({ where, order: columns })
  const decoder = new Decoder((text) => groupOf(columns, JSON.parse(text)))
  let groups: Group[] = []
  return {
    collections: [model.name, ...lookedUp],
    conditions: [where],
    select([resolved]) {
      where = resolved as Condition
      return selectGroups(model, where, columns)
    },
    load(rows) {
      groups = decoder.decodeAll(rows.map((row) => JSON.stringify(row)))
      return false
    },
    apply(change) {
      const { collection, before, after } = change
      const isCounted =
        collection === model.name && [before, after].some((data) => isSelected(where, {}, data) !== false)
      return changesLookup(lookedUp, change) || (isCounted && !dequal(before, after)) ? 'outdated' : 'none'
    },
    result: () => groups,
  }
}

function columnsOf(models: Models, model: Model, option: Option, paths: unknown): Column[] {
  if (!Array.isArray(paths)) return refuse(model, `${option} must be an array of fields or paths.`)
  if (paths.length > MAX_PATHS) refuseSize(model, `${option} has more than ${MAX_PATHS} paths.`)
  return [...new Set(paths)].map((path, index) => {
    const operand = operandAt(models, model, path)
    return {
      option,
      path,
      name: `${option}${index}`,
      operand: operand.via ? singleOperandAt(models, model, path, option) : operand,
    }
  })
}

function selectGroups(model: Model, where: Condition, columns: Column[]): Sql {
  const groups = columns.filter(({ option }) => option === 'groupBy')
  const totals = columns.filter(({ option }) => option !== 'groupBy')
  // With a '*' in groupBy, the inner SELECT has one row for each element.
  const spread = groups.find(({ operand }) => hasEach(operand))?.operand
  const joins = spread ? valuesSql(spread).joins : []
  // Rows are grouped by the JSON of a value, because in SQL true and 1 would be the same.
  const values = [
    raw('seq'),
    ...groups.map(
      ({ operand, name }) => sql`ifnull(${onRowOf(operand, valuesSql(operand).json)}, 'null') AS ${raw(name)},
      ${onRowOf(operand, sortSql(operand))} AS ${raw(`${name}_rank`)}`,
    ),
    ...totals.map((column) => sql`${totalSql(column, spread)} AS ${raw(column.name)}`),
  ]
  const keys = groups.flatMap(({ name }) => [`${name}_rank`, name])
  const results = [
    spread ? 'count(DISTINCT seq) AS count' : 'count(*) AS count',
    ...keys,
    ...totals.map(({ option, name }) => `${functionOf(option)}(${name}) AS ${name}`),
  ]
  const grouping = keys.length > 0 ? `GROUP BY ${keys} ORDER BY ${keys}` : ''
  return sql`SELECT ${raw(results.join(', '))}
    FROM (SELECT ${join(values, ', ')} FROM ${eachOf('rows', { joins })} WHERE ${visibleWhere(model, where)}) ${raw(grouping)}`
}

/** Unlike `sum`, `total` is 0 for no rows, and does not fail on an overflow. */
function functionOf(option: Option): string {
  return option === 'sum' ? 'total' : option
}

/**
 * What one row of the inner SELECT adds to a sum, or offers for a minimum or a maximum. Values of other types are
 * ignored. `spread` is the path in groupBy that has a '*'. If the column's path leads through the same array, only the
 * current element counts, so that 'lines.*.count' can be summed for each 'lines.*.productId'.
 */
function totalSql({ option, operand }: Column, spread: Operand | undefined): Sql {
  const { joins, type } = valuesSql(operand)
  const shared = spread && !operand.via ? sharedArrays(operand, spread) : 0
  const types = raw(option === 'sum' ? `'integer', 'real'` : `'integer', 'real', 'text'`)
  const value = sql`iif(${type} IN (${types}), ${sortSql(operand)}, NULL)`
  const own = joins.slice(shared)
  const total = onRowOf(
    operand,
    own.length === 0 ? value : sql`(SELECT ${raw(functionOf(option))}(${value}) FROM ${join(own, ', ')})`,
  )
  if (!spread || option !== 'sum') return total

  // Several elements can put a row in the same group, as with tags: ['a', 'a']. Its values must be added only once.
  const group = valuesSql(spread)
  const elements = Array.from({ length: shared }, (_, depth) => raw(`${eachAlias(depth)}.key`))
  const sameGroup = [group.value, sql`ifnull(${group.json}, 'null')`]
  return sql`iif(row_number() OVER (PARTITION BY ${join([raw('seq'), ...elements, ...sameGroup], ', ')}) = 1, ${total}, NULL)`
}

/** How many '*' the two paths have in their common beginning. */
function sharedArrays({ steps }: Operand, other: Operand): number {
  const parting = steps.findIndex((step, index) => step !== other.steps[index])
  return steps.slice(1, parting === -1 ? undefined : parting).filter((step) => step === EACH).length
}

function groupOf(columns: Column[], row: SqlRow): Group {
  function valueIn({ option, operand, name }: Column): unknown {
    const stored = row[name] ?? null
    if (option === 'sum') return stored
    const isSortKey = typeof stored === 'string' && isCollated(operand)
    const json: Json = option === 'groupBy' ? JSON.parse(String(stored)) : isSortKey ? textOfSortKey(stored) : stored
    // SQLite writes the JSON of an array's element anew, with only 15 digits. Its rank has them all.
    const isRounded = option === 'groupBy' && hasEach(operand) && typeof json === 'number'
    return operand.model.shape.decodeField(operand.path, isRounded ? Number(row[`${name}_rank`]) : json)
  }
  const [group, sum, min, max] = OPTIONS.map((option) =>
    Object.fromEntries(
      columns.filter((column) => column.option === option).map((column) => [column.path, valueIn(column)]),
    ),
  )
  return { group, count: Number(row.count), sum, min, max } as Group
}
