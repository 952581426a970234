import { HoldfastError, isPlainObject, type Json, type Model } from '../model/index.js'

/** Which rows to read, and in what order. Without `orderBy`, they come in the order in which they were stored. */
export interface Query<T> {
  /** All conditions must hold. One that is `undefined` is left out; `null` also matches a missing field. */
  where?: { [F in keyof T]?: T[F] | { in?: T[F][]; ne?: T[F]; gt?: T[F]; gte?: T[F]; lt?: T[F]; lte?: T[F] } }
  orderBy?: { [F in keyof T]?: 'asc' | 'desc' }
  limit?: number
}

const OPERATORS = ['in', 'ne', 'gt', 'gte', 'lt', 'lte'] as const

export interface Condition {
  field: string
  /** Equality is `in` with one value. */
  operator: (typeof OPERATORS)[number]
  values: Json[]
}

/** A query that has been checked, with its values as they are stored. */
export interface Selection {
  conditions: Condition[]
  order: [field: string, direction: 'asc' | 'desc'][]
  limit?: number
}

/**
 * Whether a query can name this field. SQLite's JSON paths cannot hold quotes, backslashes, control characters or lone
 * surrogates.
 */
export function isQueryableField(field: unknown): field is string {
  return typeof field === 'string' && /^[^"\\\p{Cc}\p{Cs}]+$/u.test(field)
}

/** Checks a query and turns it into a `Selection`. Throws `invalid-data` if it is malformed. */
export function selectionOf(
  model: Model,
  { where = {}, orderBy = {}, limit }: Query<Record<string, unknown>> = {},
): Selection {
  const refuse = (problem: string): never => {
    throw new HoldfastError('invalid-data', `${model.name}: ${problem}`)
  }
  if (limit !== undefined && !(Number.isSafeInteger(limit) && limit >= 0))
    refuse('limit must be a whole number, 0 or more.')
  const defined = <V>(fields: Record<string, V | undefined>): [string, V][] =>
    Object.entries(fields).filter((entry): entry is [string, V] => entry[1] !== undefined)
  for (const field of Object.keys({ ...where, ...orderBy })) {
    if (!isQueryableField(field)) refuse(`the field ${field} has a character that a query cannot name.`)
  }

  const order = defined(orderBy)
  for (const [field, direction] of order)
    if (direction !== 'asc' && direction !== 'desc') refuse(`orderBy.${field} must be 'asc' or 'desc'.`)

  const conditions = defined(where).flatMap(([field, test]) =>
    defined(isOperators(test) ? test : { in: [test] }).map(([operator, given]): Condition => {
      const values = operator === 'in' ? given : [given]
      if (!Array.isArray(values)) return refuse(`where.${field}.in must be an array.`)
      return {
        field,
        operator: operator as Condition['operator'],
        values: values.map((value) => model.shape.encodeField(field, value)),
      }
    }),
  )
  return { conditions, order, limit }
}

function isOperators(test: unknown): test is Record<string, unknown> {
  return isPlainObject(test) && Object.keys(test).every((name) => OPERATORS.includes(name as Condition['operator']))
}

/**
 * Returns false only if the row certainly fails the conditions. Where SQLite's comparison rules are subtle, it is true.
 */
export function mayMatch(conditions: Condition[], data: Record<string, Json>): boolean {
  return conditions.every(({ field, operator, values }) => {
    const own = data[field] ?? null
    const [bound] = values
    if (operator === 'in')
      return values.some((value) => typeof value !== typeof own || typeof own === 'object' || value === own)
    if (operator === 'ne') return own !== bound
    if (typeof own !== 'number' || typeof bound !== 'number') return true
    return operator === 'gt' || operator === 'gte' ? own >= bound : own <= bound
  })
}
