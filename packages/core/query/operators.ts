import { foldText, type Json } from '../model/index.js'
import { list, raw, type Sql, sql } from '../storage/index.js'
import { elementSql, type ValueSql } from './value-sql.js'

/** One operator of a `where`, with what it was given, as JSON. */
export interface Check {
  operator: OperatorName
  values: Json[]
  /** For a text operator: the stored texts that match and are not ASCII. See `resolved`. */
  matchingTexts?: string[]
}

/** All that an operator means. `sql` and `test` must agree. */
interface Operator {
  /** What it must be given. */
  takes: 'value' | 'array' | 'text'
  /** It compares the members of an array, and not the array. */
  isForMembers?: boolean
  sql(stored: ValueSql, check: Check): Sql
  /** `undefined`: only SQLite can tell. */
  test(stored: Json, values: Json[]): boolean | undefined
}

export type OperatorName = 'in' | 'ne' | 'gt' | 'gte' | 'lt' | 'lte' | 'contains' | 'startsWith' | 'has' | 'hasAny'

const BOOLEAN = raw(`IN ('true', 'false')`)
const CONTAINER = raw(`IN ('array', 'object')`)

const isContainer = (value: Json): boolean => typeof value === 'object' && value !== null

/** A value goes through SQLite's JSON like the stored ones, so that both sides are of the same type. */
const parameter = (value: Json | undefined): Sql => sql`(${JSON.stringify([value])} ->> 0)`

export const isAscii = ({ value }: ValueSql): Sql => sql`length(${value}) = octet_length(${value})`

/** Equality is `in` with one value. */
export const OPERATORS: Record<OperatorName, Operator> = {
  in: { takes: 'array', sql: (stored, { values }) => equalsAny(stored, values), test: isAmong },
  ne: {
    takes: 'value',
    sql: (stored, { values }) => sql`(${equalsAny(stored, values)}) IS NOT TRUE`,
    test: (stored, values) => !isAmong(stored, values),
  },
  gt: comparison('>', (stored, bound) => stored > bound),
  gte: comparison('>=', (stored, bound) => stored >= bound),
  lt: comparison('<', (stored, bound) => stored < bound),
  lte: comparison('<=', (stored, bound) => stored <= bound),
  contains: textOperator('> 0', (text, part) => text.includes(part)),
  startsWith: textOperator('= 1', (text, part) => text.startsWith(part)),
  has: memberOperator('value'),
  hasAny: memberOperator('array'),
}

/** Compares as SQLite does, in a form for which it can use an index. */
export function looselyEqualsAny(stored: Sql, values: Json[]): Sql {
  if (values.length === 1) return sql`${stored} IS ${parameter(values[0])}`
  const among = sql`${stored} IN ${list(values)}`
  return values.includes(null) ? sql`(${among} OR ${stored} IS NULL)` : among
}

/**
 * SQLite takes true for 1, and an object for the text of its JSON. Where that could happen, the type is checked too.
 */
function equalsAny({ value, type }: ValueSql, values: Json[]): Sql {
  const loosely = looselyEqualsAny(value, values)
  const isAmbiguous = (each: Json): boolean => /^(true$|false$|[01]$|"?[[{])/.test(JSON.stringify(each))
  if (!values.some(isAmbiguous)) return loosely
  if (values.length === 1 && typeof values[0] === 'boolean') return sql`${loosely} AND ${type} ${BOOLEAN}`
  const booleans = values.filter((each) => typeof each === 'boolean')
  const others = values.filter((each) => typeof each !== 'boolean' && !isContainer(each))
  return sql`${loosely} AND CASE WHEN ${type} ${BOOLEAN} THEN ${looselyEqualsAny(value, booleans)}
    WHEN ${type} ${CONTAINER} THEN ${looselyEqualsAny(value, values.filter(isContainer))} ELSE ${looselyEqualsAny(value, others)} END`
}

function isAmong(stored: Json, values: Json[]): boolean {
  if (!isContainer(stored)) return values.includes(stored)
  const text = JSON.stringify(stored)
  return values.some((value) => isContainer(value) && JSON.stringify(value) === text)
}

/** SQLite puts numbers before text, and compares text by code point. Booleans are compared only with each other. */
function comparison(sign: string, compare: (stored: number | string, bound: number | string) => boolean): Operator {
  return {
    takes: 'value',
    sql: ({ value, type }, { values: [bound] }) =>
      sql`${value} ${raw(sign)} ${parameter(bound)} AND ${type} ${raw(typeof bound === 'boolean' ? '' : 'NOT')} ${BOOLEAN}`,
    test(stored, [bound = null]) {
      if (stored === null || bound === null) return false
      if (typeof stored === 'number' && typeof bound === 'number') return compare(stored, bound)
      // JavaScript compares UTF-16 units, which is the same as comparing code points only without surrogates.
      const areSimpleTexts =
        typeof stored === 'string' && typeof bound === 'string' && !/[\ud800-\udfff]/.test(stored + bound)
      return areSimpleTexts ? compare(stored, bound) : undefined
    },
  }
}

/**
 * SQLite can fold the case of ASCII alone. Other texts have been tested in JavaScript by now, and are in
 * `matchingTexts`.
 */
function textOperator(position: string, test: (text: string, part: string) => boolean): Operator {
  return {
    takes: 'text',
    sql: (stored, { values: [part], matchingTexts = [] }) => sql`${stored.type} = 'text' AND iif(${isAscii(stored)},
      instr(lower(${stored.value}), ${parameter(part)}) ${raw(position)}, ${stored.value} IN ${list(matchingTexts)})`,
    test: (stored, [part]) => typeof stored === 'string' && test(foldText(stored), part as string),
  }
}

function memberOperator(takes: Operator['takes']): Operator {
  return {
    takes,
    isForMembers: true,
    sql: ({ value, type }, { values }) =>
      sql`EXISTS (SELECT 1 FROM json_each(iif(${type} = 'array', ${value}, NULL)) AS member WHERE ${equalsAny(elementSql('member'), values)})`,
    test: (stored, values) => Array.isArray(stored) && stored.some((member) => isAmong(member, values)),
  }
}
