/** Stands for every element of an array, or every value of an object, in a path such as 'lines.*.productId'. */
export const EACH = '*'

/** The dotted paths in `T` that lead to a `Leaf`. Past five steps, any text is allowed. */
export type PathTo<T, Leaf, Depth extends unknown[] = []> = unknown extends T
  ? string
  : T extends string | number | boolean | Date | null | undefined
    ? never
    : Depth['length'] extends 5
      ? string
      : T extends readonly (infer Element)[]
        ? PathFrom<'*', Element, Leaf, Depth>
        : keyof { [F in keyof T as PathFrom<F & string, T[F], Leaf, Depth>]: true } & string

type PathFrom<Step extends string, Value, Leaf, Depth extends unknown[]> =
  (NonNullable<Value> extends Leaf ? Step : never) | `${Step}.${PathTo<Value, Leaf, [...Depth, Step]>}`

/**
 * Each dotted path in `T`, with the type of the value that it leads to. Past four steps, any path and value are
 * allowed.
 */
export type PathEntry<T, Depth extends unknown[] = [], Union = NonNullable<T>> = unknown extends T
  ? { path: string; value: T }
  : T extends string | number | boolean | bigint | Date | null | undefined | ((...parameters: never) => unknown)
    ? never
    : Depth['length'] extends 4
      ? { path: string; value: unknown }
      : T extends readonly (infer Element)[]
        ? EntryFrom<'*', Element, Depth>
        : { [F in keyof T & string]-?: EntryFrom<F, T[F] | AbsentFrom<Union, F>, Depth> }[keyof T & string]

/** A field that only some members of a union have may be missing. */
type AbsentFrom<Union, Field> = Field extends keyof Union ? never : undefined

type EntryFrom<Step extends string, Value, Depth extends unknown[]> =
  | { path: Step; value: ValueOfStep<Step, Value> }
  | Below<Step, PathEntry<Value, [...Depth, Step]>, Extract<Value, null | undefined>>

/** In a record of objects, the pattern for a key also matches the longer paths, so it cannot tell the value's type. */
type ValueOfStep<Step, Value> = string extends Step
  ? [Extract<Value, object>] extends [never]
    ? Value
    : unknown
  : Value

/** The entries as seen from one step further up. `Absent` is added to their values, if that step may lead nowhere. */
export type Below<Step extends string, Entry, Absent = never> = Entry extends {
  path: infer Path extends string
  value: infer Value
}
  ? { path: `${Step}.${Path}`; value: Value | Absent }
  : never

/** A dotted path, and the steps into which it splits. */
export interface Path {
  path: string
  steps: string[]
}

/** The steps that a path takes in this data. A field that has the path's exact name wins over the nested meaning. */
export function stepsIn(data: object, { path, steps }: Path): string[] {
  return steps.length > 1 && Object.hasOwn(data, path) ? [path] : steps
}

/**
 * Replaces each value that the steps lead to, and copies only what changes. A missing or null value is skipped, and a
 * field that is replaced by `undefined` is removed. `onDeadEnd` is called if a step meets a value that it cannot enter,
 * such as a string, or an array without a '*'.
 */
export function mapAt<T>(value: T, steps: string[], replace: (found: unknown) => unknown, onDeadEnd?: () => void): T {
  if (value === undefined || value === null) return value
  const [step, ...rest] = steps
  if (step === undefined) return replace(value) as T
  const mapChild = (child: unknown): unknown => mapAt(child, rest, replace, onDeadEnd)
  if (Array.isArray(value) && step === EACH) return mapElements(value, mapChild) as T
  if (typeof value !== 'object' || Array.isArray(value)) {
    onDeadEnd?.()
    return value
  }

  const fields = value as Record<string, unknown>
  const names = step === EACH ? Object.keys(fields) : Object.hasOwn(fields, step) ? [step] : []
  const changes = names
    .map((name) => [name, mapChild(fields[name])] as const)
    .filter(([name, child]) => child !== fields[name])
  if (changes.length === 0) return value
  const changed = { ...fields, ...Object.fromEntries(changes) }
  for (const [name, child] of changes) if (child === undefined) delete changed[name]
  return changed as T
}

/** As `Array.map`, but it returns the same array if no element changes. */
export function mapElements(array: unknown[], replace: (element: unknown) => unknown): unknown[] {
  const mapped = array.map(replace)
  return mapped.every((element, index) => element === array[index]) ? array : mapped
}

/** The values that the steps lead to. */
export function valuesAt(value: unknown, steps: string[]): unknown[] {
  const values: unknown[] = []
  mapAt(value, steps, (found) => {
    values.push(found)
    return found
  })
  return values
}
