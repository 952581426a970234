import type { Json, SqlRow } from '../model/index.js'
import { type Sql, selectAliases, sql } from '../storage/index.js'
import { visibleWhere } from './conditions.js'
import type { Field } from './operand.js'
import { type Check, isAscii, OPERATORS } from './operators.js'
import { eachOf, valuesSql } from './value-sql.js'
import { type Condition, type FieldTest, testsIn } from './where.js'

/** Runs statements on one snapshot. */
type Read = (...statements: Sql[]) => Promise<SqlRow[][]>

const isTextCheck = ({ operator }: Check): boolean => OPERATORS[operator].takes === 'text'

/** Whether `resolved` depends on the stored texts, so that its result is good only until the next commit. */
export function comparesText(condition: Condition): boolean {
  return testsIn(condition).some(({ checks }) => checks.some(isTextCheck))
}

/**
 * Adds to the conditions what their SQL needs from the database. Most need nothing, and then nothing is read.
 * - A reference holds a row's own key, so an alias is replaced by that key.
 * - SQLite cannot ignore accents, so the texts that are not ASCII are fetched and tested here.
 */
export async function resolved(read: Read, conditions: Condition[]): Promise<Condition[]> {
  const tests = conditions.flatMap(testsIn)
  const keys = tests
    .filter(({ operand }) => isRef(operand))
    .flatMap(({ checks }) => checks.flatMap(({ values }) => values))
  const textTests = tests.filter(({ checks }) => checks.some(isTextCheck))
  if (keys.length + textTests.length === 0) return conditions

  const fields = new Map(textTests.map(({ operand }) => [nameOf(operand), operand]))
  const [aliases = [], ...results] = await read(
    selectAliases(keys.filter((key) => typeof key === 'string')),
    ...[...fields.values()].map(selectOtherTexts),
  )
  const owners = new Map<Json, Json>(aliases.map(({ key = null, alias_of = null }) => [key, alias_of]))
  const texts = new Map(
    [...fields.keys()].map((name, index): [string, string[]] => [name, JSON.parse(String(results[index]?.[0]?.texts))]),
  )

  function resolveCheck({ operand }: FieldTest, check: Check): Check {
    const { operator, values } = check
    if (isTextCheck(check))
      return {
        ...check,
        matchingTexts: texts.get(nameOf(operand))?.filter((text) => OPERATORS[operator].test(text, values)),
      }
    return isRef(operand) ? { ...check, values: values.map((value) => owners.get(value) ?? value) } : check
  }
  const resolve = (condition: Condition): Condition =>
    condition.type === 'test'
      ? { ...condition, checks: condition.checks.map((check) => resolveCheck(condition, check)) }
      : ({ ...condition, of: condition.of.map(resolve) } as Condition)
  return conditions.map(resolve)
}

function isRef({ model, path }: Field): boolean {
  return model.refs.some((ref) => ref.path === path || `${ref.path}.*` === path)
}

function nameOf({ model, path }: Field): string {
  return JSON.stringify([model.name, path])
}

function selectOtherTexts(field: Field): Sql {
  const values = valuesSql(field)
  return sql`SELECT '[' || ifnull(group_concat(DISTINCT ${values.json}), '') || ']' AS texts FROM ${eachOf('rows', values)}
    WHERE ${visibleWhere(field.model)} AND NOT ${isAscii(values)} AND ${values.type} = 'text'`
}
