import type { PathEntry } from '../model/index.js'

/** A path with the type of its value, as `PathEntry` gives them. */
export type AnyEntry = { path: string; value: unknown }

/** The operators for a value of type `V`. All that are given must hold. */
export type Operators<V> = { in?: readonly V[]; ne?: V; gt?: V; gte?: V; lt?: V; lte?: V } & (unknown extends V
  ? TextOperators & MemberOperators<unknown>
  : ([Extract<V, string>] extends [never] ? unknown : TextOperators) &
      ([Extract<V, readonly unknown[]>] extends [never]
        ? unknown
        : MemberOperators<Extract<V, readonly unknown[]>[number]>))

/** These ignore case and accents. */
type TextOperators = { contains?: string; startsWith?: string }
type MemberOperators<Member> = { has?: Member; hasAny?: readonly Member[] }

/** Conditions on the paths that `Entry` lists. */
export type WhereOf<Entry extends AnyEntry> = {
  [E in Entry as E['path']]?: E['value'] | null | Operators<E['value'] | null>
} & {
  OR?: readonly WhereOf<Entry>[]
  AND?: readonly WhereOf<Entry>[]
  /** The exact complement, so it also matches rows that lack the field. */
  NOT?: WhereOf<Entry>
}

/** A path with a '*' has many values in one row, so it cannot order the rows. */
export type OrderOf<Entry extends AnyEntry> = {
  [E in Entry as Exclude<E['path'], PathWithEach>]?: 'asc' | 'desc'
}

export type PathWithEach = `${string}.*` | `${string}.*.${string}`

/**
 * Comparisons of top-level fields. Unlike `WhereOf`, the compiler can check this where `T` is still a type parameter.
 */
type FieldWhere<T> = {
  [F in keyof T]?: T[F] | { in?: T[F][]; ne?: T[F]; gt?: T[F]; gte?: T[F]; lt?: T[F]; lte?: T[F] }
}

/**
 * Conditions on fields and dotted paths, all of which must hold. One that is `undefined` is left out, and `null` also
 * matches a missing value.
 */
export type Where<T> = FieldWhere<T> | WhereOf<PathEntry<T>>

/** An `include` for a collection whose references the compiler does not know. */
export type UncheckedInclude = Record<
  string,
  | true
  | {
      from?: string
      by?: string
      count?: true
      where?: object
      orderBy?: object
      offset?: number
      limit?: number
      include?: UncheckedInclude
    }
>

/**
 * Which rows to read, and in what order. Without `orderBy` or `search`, they come in the order in which they were
 * stored.
 */
export interface Query<T> {
  where?: Where<T>
  orderBy?: { [F in keyof T]?: 'asc' | 'desc' } | OrderOf<PathEntry<T>>
  offset?: number
  limit?: number
  /**
   * What the user typed. Every word must match, the last as a prefix. The best rows come first, unless `orderBy` is
   * given.
   */
  search?: string
  /**
   * Fills `row.related[name]`. `true` follows the reference of that name. `{ from, by }` gives the rows of the
   * collection `from` whose reference `by` names this row, or with `count` their number.
   */
  include?: UncheckedInclude
}

/** Which groups to form, and what to work out for each. */
export interface Aggregation<T> {
  where?: Where<T>
  /** Without it, all rows form one group. A path such as 'tags.*' puts a row in the group of each of its tags. */
  groupBy?: readonly PathEntry<T>['path'][]
  sum?: readonly PathWith<PathEntry<T>, number>[]
  min?: readonly PathWith<PathEntry<T>, Ordered>[]
  max?: readonly PathWith<PathEntry<T>, Ordered>[]
}

/** The values that have a minimum and a maximum, because they are stored as numbers or texts. */
export type Ordered = number | string | bigint | Date

/** The paths whose value may be a `V`. */
export type PathWith<Entry, V> = Entry extends AnyEntry
  ? unknown extends Entry['value']
    ? Entry['path']
    : [Extract<Entry['value'], V>] extends [never]
      ? never
      : Entry['path']
  : never

/** One group of an aggregate. Each record is keyed by path, and has null where no row has a value. */
export interface Group<
  By = Record<string, unknown>,
  Sum = Record<string, number>,
  Min = Record<string, unknown>,
  Max = Min,
> {
  group: By
  count: number
  sum: Sum
  min: Min
  max: Max
}
