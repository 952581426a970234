import { EACH } from '../model/index.js'
import { join, literal, raw, type Sql, sql } from '../storage/index.js'
import { type Field, hasEach, isCollated, mayBeArray, type Operand } from './operand.js'

/*
 * Nothing here has a parameter, because SQLite uses an index on an expression only if a query has exactly its text, and
 * because a trigger cannot have parameters.
 */

/** One JSON value in SQL. */
export interface ValueSql {
  /**
   * As SQLite compares it: true and false are 1 and 0, an array or an object is its JSON, and a missing value is NULL.
   */
  value: Sql
  /** Its `json_type`, which tells those cases apart. */
  type: Sql
  json: Sql
}

/** The values of a field. Each of `joins` is a table with one row for each element that a '*' stands for. */
interface ValuesSql extends ValueSql {
  joins: Sql[]
}

const DATA = raw('data')

/** `data` is the SQL for a row's JSON. */
export function valuesSql(field: Field, data: Sql = DATA): ValuesSql {
  const segments: string[][] = [[]]
  for (const [index, step] of field.steps.entries()) {
    if (step === EACH && index > 0) segments.push([])
    else segments.at(-1)?.push(step)
  }
  const [first = [], ...others] = segments
  const ownPath = pathSql([field.path])
  const mayBeOwn = field.mayBeOwnField && !hasEach(field)
  let current = valueAt(
    data,
    mayBeOwn ? sql`iif(json_type(${data}, ${ownPath}) IS NULL, ${pathSql(first)}, ${ownPath})` : pathSql(first),
  )

  const joins: Sql[] = []
  for (const steps of others) {
    const alias = eachAlias(joins.length)
    joins.push(sql`json_each(iif(${current.type} IN ('array', 'object'), ${current.value}, NULL)) AS ${raw(alias)}`)
    const element = elementSql(alias)
    current =
      steps.length === 0
        ? element
        : valueAt(sql`iif(${element.type} = 'object', ${element.value}, NULL)`, pathSql(steps))
  }
  return { ...current, joins }
}

/** The name of the table in `joins` that stands for a path's first '*' (depth 0), its second, and so on. */
export function eachAlias(depth: number): string {
  return `each${depth}`
}

/** As `valuesSql`, but an array gives its members. So a reference gives its keys, whether it holds one or many. */
export function membersSql(field: Field, data: Sql = DATA): ValuesSql {
  const values = valuesSql(field, data)
  if (!mayBeArray(field)) return values
  return { ...elementSql('member'), joins: [...values.joins, sql`json_each(${values.json}) AS member`] }
}

/** The current row of the `json_each` with this alias. */
export function elementSql(alias: string): ValueSql {
  const [value, type] = [raw(`${alias}.value`), raw(`${alias}.type`)]
  return { value, type, json: sql`iif(${type} IN ('true', 'false'), ${type}, json_quote(${value}))` }
}

/** Whether `test` holds for at least one of the values. */
export function some({ joins }: ValuesSql, test: Sql): Sql {
  return joins.length === 0 ? test : sql`EXISTS (SELECT 1 FROM ${join(joins, ', ')} WHERE ${test})`
}

/** A FROM clause with one row for each of the values in each row of `table`. */
export function eachOf(table: string, { joins }: Pick<ValuesSql, 'joins'>): Sql {
  return join([raw(table), ...joins], ' CROSS JOIN ')
}

/** What a field sorts by. */
export function sortSql(field: Field): Sql {
  const { value } = valuesSql(field)
  return isCollated(field) ? sql`ifnull(sort_keys ->> ${pathSql([field.path])}, ${value})` : value
}

/** Evaluates `expression` on the row that has the operand: the queried row, or the one that its reference names. */
export function onRowOf({ via }: Operand, expression: Sql): Sql {
  if (!via) return expression
  // The inner SELECT cannot see the table that it is joined with, so its `data` is the queried row's.
  return sql`(SELECT ${expression} FROM (SELECT ${valuesSql(via).value} AS target) CROSS JOIN rows ON key = target AND data IS NOT NULL)`
}

function valueAt(json: Sql, path: Sql): ValueSql {
  return { value: sql`${json} ->> ${path}`, type: sql`json_type(${json}, ${path})`, json: sql`${json} -> ${path}` }
}

function pathSql(steps: string[]): Sql {
  return literal(`$${steps.map((step) => `."${step}"`).join('')}`)
}
