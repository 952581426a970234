import { type Json, type JsonObject, type Model, sortKeyOf } from '../model/index.js'
import { inCollection, join, list, raw, type Sql, sql } from '../storage/index.js'
import { byMemberIndex, withoutLastEach } from './indexes.js'
import { hasEach, isCollated, valuesIn } from './operand.js'
import { looselyEqualsAny, OPERATORS } from './operators.js'
import { membersSql, some, sortSql, valuesSql } from './value-sql.js'
import type { Condition, FieldTest } from './where.js'

/** Whether a row matches. `undefined`: only the database can tell. */
export type Match = boolean | undefined

/**
 * SQL that matches the visible rows of a collection for which the condition holds. Pass it through `resolved` first.
 */
export function visibleWhere(model: Model, condition: Condition = { type: 'all', of: [] }): Sql {
  return join(
    [conditionSql(condition), inCollection(model.name), raw('data IS NOT NULL'), ...indexHints(condition)],
    ' AND ',
  )
}

/** Tests one row in memory, with the same meaning as the SQL. */
export function matches(condition: Condition, data: JsonObject): Match {
  if (condition.type === 'test') {
    if (condition.operand.via) return undefined
    return anyOf(valuesIn(condition.operand, data).map((value) => passes(condition, value)))
  }
  const results = condition.of.map((each) => matches(each, data))
  return condition.type === 'any' ? anyOf(results) : condition.type === 'all' ? allOf(results) : not(results[0])
}

const not = (match: Match): Match => (match === undefined ? undefined : !match)
const anyOf = (results: Match[]): Match => results.includes(true) || (results.includes(undefined) ? undefined : false)
const allOf = (results: Match[]): Match => not(anyOf(results.map(not)))

function passes({ checks }: FieldTest, value: Json): Match {
  return allOf(checks.map(({ operator, values }) => OPERATORS[operator].test(value, values)))
}

function conditionSql(condition: Condition): Sql {
  if (condition.type === 'test') return testSql(condition)
  // SQLite's parser has a small stack, and a parenthesis takes the least room there if it comes first.
  const parts = condition.of.toSorted((one, other) => depthOf(other) - depthOf(one)).map(conditionSql)
  // A comparison with a missing value is NULL in SQL, and so would its plain NOT be.
  if (condition.type === 'not') return sql`(${parts[0] as Sql}) IS NOT TRUE`
  if (parts.length === 0) return raw(condition.type === 'all' ? 'TRUE' : 'FALSE')
  return sql`(${join(parts, condition.type === 'all' ? ' AND ' : ' OR ')})`
}

function depthOf(condition: Condition): number {
  return condition.type === 'test' ? 0 : 1 + Math.max(0, ...condition.of.map(depthOf))
}

function testSql(test: FieldTest): Sql {
  const { operand, checks } = test
  const values = valuesSql(operand)
  const holds = some(
    values,
    join(
      checks.map((check) => OPERATORS[check.operator].sql(values, check)),
      ' AND ',
    ),
  )
  if (!operand.via) return holds

  const keys = membersSql(operand.via)
  // Without the +, the column's affinity would keep SQLite from using an index on the reference.
  const refersTo = (where: Sql): Sql =>
    some(
      keys,
      sql`${keys.value} IN (SELECT +key FROM rows WHERE ${inCollection(operand.model.name)} AND data IS NOT NULL AND ${where})`,
    )
  // If the reference names no visible row, the value is missing.
  const matchesMissing = !hasEach(operand) && passes(test, null)
  return matchesMissing ? sql`(${refersTo(holds)} OR (${refersTo(raw('TRUE'))}) IS NOT TRUE)` : refersTo(holds)
}

/** Further conditions that every matching row meets anyway. They let SQLite use an index on members or on sort keys. */
function indexHints(condition: Condition): Sql[] {
  if (condition.type === 'all') return condition.of.flatMap(indexHints)
  if (condition.type !== 'test' || condition.operand.via) return []
  const { operand, checks } = condition
  return checks.flatMap(({ operator, values }) => {
    if (values.some((value) => typeof value === 'object')) return []
    if (OPERATORS[operator].isForMembers) return byMemberIndex(operand, list(values))
    if (operator === 'in' && hasEach(operand)) return byMemberIndex(withoutLastEach(operand), list(values))
    if (operator !== 'in' || !isCollated(operand)) return []
    return [
      looselyEqualsAny(
        sortSql(operand),
        values.map((value) => (typeof value === 'string' ? sortKeyOf(value) : value)),
      ),
    ]
  })
}
