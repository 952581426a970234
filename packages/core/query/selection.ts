import { HoldfastError, type Model, type Models } from '../model/index.js'
import { type Field, fieldAt, type Operand, refuse, refuseSize, singleOperandAt } from './operand.js'
import { type Condition, conditionOf, countTowardsLimit, entriesOf, type Parsing, testsIn } from './where.js'

/** A query that has been checked. */
export interface Selection {
  model: Model
  where: Condition
  /** What the user typed, unless that is blank. */
  search?: string
  order: { operand: Operand; path: string; direction: 'asc' | 'desc' }[]
  offset: number
  limit?: number
  includes: Include[]
}

/** One entry of a query's `include`. */
export interface Include extends Selection {
  name: string
  /**
   * `targets`: the rows that `ref`, a field of the including row, names. `referrers`: the rows whose `ref` names the
   * including row. `count`: how many of those there are.
   */
  gives: 'targets' | 'referrers' | 'count'
  ref: Field
}

const MAX_INCLUDE_DEPTH = 5
const MAX_INCLUDES = 20
const MAX_ORDER_FIELDS = 20
const MAX_SEARCH_LENGTH = 1_000

const OPTIONS = ['where', 'orderBy', 'offset', 'limit', 'include']

/** Checks a query. Throws `invalid-data` if it is malformed, and `limit-exceeded` if it is too large. */
export function selectionOf(models: Models, model: Model, query: unknown): Selection {
  const selection = parse({ models, size: 0 }, model, optionsOf(model, query, 'the query', [...OPTIONS, 'search']), 0)
  if (partsOf(selection).length > MAX_INCLUDES + 1) refuseSize(model, `a query has more than ${MAX_INCLUDES} includes.`)
  return selection
}

/** An object of options, which has none but those that are `known`. */
export function optionsOf(model: Model, given: unknown, subject: string, known: string[]): Record<string, unknown> {
  const entries = entriesOf(model, given, subject)
  for (const [name] of entries.filter(([name]) => !known.includes(name))) {
    refuse(model, `${name} is not an option of ${subject}. It takes ${known.join(', ')}.`)
  }
  return Object.fromEntries(entries)
}

/** The selection and all its includes, each before its own includes. */
export function partsOf(selection: Selection): Selection[] {
  return [selection, ...selection.includes.flatMap(partsOf)]
}

/** The collections in which a selection looks up values through a reference, to filter or to sort by them. */
export function lookedUpBy({ where, order }: Pick<Selection, 'where'> & { order: { operand: Operand }[] }): string[] {
  return [...testsIn(where), ...order].flatMap(({ operand }) => (operand.via ? [operand.model.name] : []))
}

function parse(parsing: Parsing, model: Model, options: Record<string, unknown>, depth: number): Selection {
  if (depth > MAX_INCLUDE_DEPTH) refuseSize(model, `includes are nested more than ${MAX_INCLUDE_DEPTH} deep.`)
  const [offset = 0, limit] = (['offset', 'limit'] as const).map((name) => {
    const count = options[name] as number | undefined
    if (count !== undefined && !(Number.isSafeInteger(count) && count >= 0))
      refuse(model, `${name} must be a whole number, 0 or more.`)
    return count
  })
  const orderBy = entriesOf(model, options.orderBy, 'orderBy')
  if (orderBy.length > MAX_ORDER_FIELDS) refuseSize(model, `orderBy has more than ${MAX_ORDER_FIELDS} fields.`)
  const order = orderBy.map(([path, direction]): Selection['order'][number] => {
    if (direction !== 'asc' && direction !== 'desc') refuse(model, `orderBy.${path} must be 'asc' or 'desc'.`)
    return { operand: singleOperandAt(parsing.models, model, path, 'orderBy'), path, direction }
  })
  const where = conditionOf(parsing, model, options.where)
  const includes = entriesOf(model, options.include, 'include').map(([name, given]) =>
    includeOf(parsing, model, name, given, depth + 1),
  )
  return { model, where, search: searchOf(model, options.search), order, offset, limit, includes }
}

function searchOf(model: Model, text: unknown): string | undefined {
  if (text === undefined) return undefined
  if (typeof text !== 'string') return refuse(model, 'search must be a string.')
  if (!model.search)
    throw new HoldfastError(
      'invalid-config',
      `${model.name}: to search it, give the collection search: fullText([...]).`,
    )
  if (text.length > MAX_SEARCH_LENGTH) refuseSize(model, `search is longer than ${MAX_SEARCH_LENGTH} characters.`)
  return text.trim() === '' ? undefined : text
}

function includeOf(parsing: Parsing, model: Model, name: string, given: unknown, depth: number): Include {
  countTowardsLimit(parsing, model)
  const subject = `include.${name}`
  const isForward =
    given === true || (typeof given === 'object' && given !== null && !('from' in given || 'by' in given))
  if (isForward) {
    const ref =
      model.refs.find(({ path }) => path === name) ??
      refuse(model, `${subject}: ${name} is not one of its refs. For the rows that refer to it, give from and by.`)
    const options = optionsOf(model, given === true ? {} : given, subject, ['include'])
    return {
      ...parse(parsing, parsing.models.get(ref.to) as Model, options, depth),
      name,
      gives: 'targets',
      ref: fieldAt(model, name),
    }
  }

  const { from, by, count, ...options } = optionsOf(model, given, subject, [...OPTIONS, 'from', 'by', 'count'])
  if (typeof from !== 'string' || typeof by !== 'string')
    return refuse(model, `${subject} needs both from, a collection's name, and by, one of that collection's refs.`)
  const referrer =
    parsing.models.get(from) ?? refuse(model, `${subject}.from must name a collection, and ${from} does not.`)
  if (!referrer.refs.some(({ path, to }) => path === by && to === model.name)) {
    refuse(model, `${subject}.by must be a ref of ${referrer.name} to ${model.name}, and ${by} is not.`)
  }
  if (count !== undefined && typeof count !== 'boolean') refuse(model, `${subject}.count must be true or false.`)
  const selection = parse(parsing, referrer, options, depth)
  const include = { ...selection, name, ref: fieldAt(referrer, by) }
  return count ? { ...include, gives: 'count', order: [], includes: [] } : { ...include, gives: 'referrers' }
}
