import { EACH, foldText, isPlainObject, type Model, type Models } from '../model/index.js'
import { type Operand, operandAt, refuse, refuseSize } from './operand.js'
import { type Check, OPERATORS, type OperatorName } from './operators.js'

/** A checked `where`. SQL, the test of whether a commit matters, pagers and aggregates all work from this one tree. */
export type Condition = { type: 'all' | 'any'; of: Condition[] } | { type: 'not'; of: [Condition] } | FieldTest

/** Holds if one value of the operand passes all the checks. */
export interface FieldTest {
  type: 'test'
  operand: Operand
  checks: Check[]
}

/** The state of checking one query, with all its includes. */
export interface Parsing {
  models: Models
  /** How many conditions and includes it has had so far. */
  size: number
}

/** These keep a statement within what SQLite can parse, also in the older version that Node uses. */
const MAX_SIZE = 400
const MAX_DEPTH = 10

/**
 * An object with only these keys is always taken as operators. With another operator, such as `has`, it could also be a
 * value to compare with.
 */
const COMPARISONS = ['in', 'ne', 'gt', 'gte', 'lt', 'lte']

export function countTowardsLimit(parsing: Parsing, model: Model): void {
  if (++parsing.size > MAX_SIZE)
    refuseSize(model, `a query has more than ${MAX_SIZE} conditions. Use \`in\` for a long list of values.`)
}

/** The entries of an object of options or conditions. One that is `undefined` is left out. */
export function entriesOf(model: Model, given: unknown, subject: string): [string, unknown][] {
  if (given === undefined) return []
  // A Map, a promise or URLSearchParams has no entries of its own, so it would silently match every row.
  if (Object.prototype.toString.call(given) !== '[object Object]') refuse(model, `${subject} must be an object.`)
  return Object.entries(given as object).filter(([, value]) => value !== undefined)
}

/** Checks a `where`. Throws `invalid-data` if it is malformed, and `limit-exceeded` if it is too large. */
export function conditionOf(parsing: Parsing, model: Model, where: unknown, depth = 0): Condition {
  if (depth > MAX_DEPTH) refuseSize(model, `OR, AND and NOT are nested more than ${MAX_DEPTH} deep.`)
  const inner = (each: unknown): Condition => conditionOf(parsing, model, each, depth + 1)
  const entries = entriesOf(model, where, 'where')
  if (entries.length === 0) countTowardsLimit(parsing, model)

  const conditions = entries.map(([name, given]): Condition => {
    if (!isLogic(model, name, given)) return testOf(parsing, model, name, given)
    countTowardsLimit(parsing, model)
    return name === 'NOT'
      ? { type: 'not', of: [inner(given)] }
      : { type: name === 'OR' ? 'any' : 'all', of: (given as unknown[]).map(inner) }
  })
  return conditions.length === 1 ? (conditions[0] as Condition) : { type: 'all', of: conditions }
}

/**
 * Whether an entry of a `where` is an OR, an AND or a NOT. One in lower case or with another kind of value is a field,
 * if the schema allows that field. Otherwise it is refused, since it would silently match nothing.
 */
function isLogic(model: Model, name: string, given: unknown): boolean {
  const word = name.toUpperCase()
  if (!['OR', 'AND', 'NOT'].includes(word)) return false
  // Unlike `every`, `findIndex` also visits the holes of an array.
  const holdsConditions =
    word === 'NOT'
      ? isPlainObject(given)
      : Array.isArray(given) && given.findIndex((each) => !isPlainObject(each)) === -1
  if (holdsConditions && name === word) return true
  if (model.hasPath([name])) return false
  if (name !== word) refuse(model, `where.${name} is not a field. Write ${word} in capitals.`)
  return refuse(model, `where.${word} must be ${word === 'NOT' ? 'an object' : 'an array of objects'}.`)
}

function testOf(parsing: Parsing, model: Model, path: string, given: unknown): Condition {
  countTowardsLimit(parsing, model)
  const operand = operandAt(parsing.models, model, path)
  const equality = (): FieldTest => ({ type: 'test', operand, checks: [checkOf(operand, 'in', [given])] })
  if (!isPlainObject(given)) return equality()
  const names = Object.keys(given)
  const unknown = names.filter((name) => !Object.hasOwn(OPERATORS, name))
  if (unknown.length > 0 && unknown.length === names.length) return equality()
  if (unknown.length > 0) refuse(model, `where.${path}.${unknown[0]} is not an operator.`)

  const operators = entriesOf(model, given, path) as [OperatorName, unknown][]
  if (operators.length === 0) return { type: 'all', of: [] }
  // Each operator is a condition in the SQL. The first has been counted above.
  for (const _ of operators.slice(1)) countTowardsLimit(parsing, model)
  // If the field can be an object with these keys, such as { has: 1 }, a row that has this very object matches too.
  const mayBeValue = operators.some(
    ([name]) => !COMPARISONS.includes(name) && operand.model.hasPath([...operand.steps, name]),
  )
  const misfit = operators.find(([name, value]) => !fits(name, value))?.[0]
  if (misfit && mayBeValue) return equality()
  if (misfit)
    refuse(model, `where.${path}.${misfit} must be ${OPERATORS[misfit].takes === 'text' ? 'a string' : 'an array'}.`)

  const checks = operators.map(([name, value]) =>
    checkOf(operand, name, OPERATORS[name].takes === 'array' ? (value as unknown[]) : [value]),
  )
  const test: FieldTest = { type: 'test', operand, checks }
  return mayBeValue ? { type: 'any', of: [test, equality()] } : test
}

function fits(operator: OperatorName, value: unknown): boolean {
  const { takes } = OPERATORS[operator]
  return takes === 'text' ? typeof value === 'string' : takes === 'value' || Array.isArray(value)
}

/** Turns the values into the JSON in which they would be stored. */
function checkOf({ model, path }: Operand, operator: OperatorName, values: unknown[]): Check {
  const { takes, isForMembers } = OPERATORS[operator]
  if (takes === 'text') return { operator, values: values.map((text) => foldText(model.shape.json(text) as string)) }
  // The JSON of an invalid Date is null, which would match the rows that lack the field.
  if (values.some((value) => value instanceof Date && Number.isNaN(value.getTime())))
    refuse(model, `where.${path} has an invalid Date.`)
  return {
    operator,
    values: Array.from(values, (value) => model.shape.encodeField(isForMembers ? `${path}.${EACH}` : path, value)),
  }
}

/** All the tests in a tree. */
export function testsIn(condition: Condition): FieldTest[] {
  return condition.type === 'test' ? [condition] : condition.of.flatMap(testsIn)
}
