import type { PathEntry } from '../model/index.js'

/** The operators for a value of type `V`. All that are given must hold. */
type Operators<V> = { in?: V[]; ne?: V; gt?: V; gte?: V; lt?: V; lte?: V } & (unknown extends V
  ? TextOperators & MemberOperators<unknown>
  : ([Extract<V, string>] extends [never] ? unknown : TextOperators) &
      ([Extract<V, readonly unknown[]>] extends [never]
        ? unknown
        : MemberOperators<Extract<V, readonly unknown[]>[number]>))

/** These ignore case and accents. */
type TextOperators = { contains?: string; startsWith?: string }
type MemberOperators<Member> = { has?: Member; hasAny?: Member[] }

/** Conditions on the paths that `Entry` lists. */
export type WhereOf<Entry extends { path: string; value: unknown }> = {
  [E in Entry as E['path']]?: E['value'] | null | Operators<E['value'] | null>
} & {
  OR?: WhereOf<Entry>[]
  AND?: WhereOf<Entry>[]
  /** The exact complement, so it also matches rows that lack the field. */
  NOT?: WhereOf<Entry>
}

export type OrderOf<Entry extends { path: string }> = { [E in Entry as E['path']]?: 'asc' | 'desc' }

/** Comparisons of top-level fields. Unlike `WhereOf`, the compiler can check this where `T` is still a type parameter. */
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

/** Which rows to read, and in what order. Without `orderBy` or `search`, they come in the order in which they were stored. */
export interface Query<T, Include = UncheckedInclude> {
  where?: Where<T>
  orderBy?: { [F in keyof T]?: 'asc' | 'desc' } | OrderOf<PathEntry<T>>
  offset?: number
  limit?: number
  /** What the user typed. Every word must match, the last as a prefix. The best rows come first, unless `orderBy` is given. */
  search?: string
  /**
   * Fills `row.related[name]`. `true` follows the reference of that name. `{ from, by }` gives the rows of the collection
   * `from` whose reference `by` names this row, or with `count` their number.
   */
  include?: Include
}

/** Which groups to form, and what to work out for each. The other type parameters are the paths in each option. */
export interface Aggregation<
  T,
  By = PathEntry<T>['path'],
  Sum = NumberPath<PathEntry<T>>,
  Min = PathEntry<T>['path'],
  Max = Min,
> {
  where?: Where<T>
  /** Without it, all rows form one group. A path such as 'tags.*' puts a row in the group of each of its tags. */
  groupBy?: By[]
  sum?: Sum[]
  min?: Min[]
  max?: Max[]
}

export type NumberPath<Entry extends { path: string; value: unknown }> = Entry extends unknown
  ? unknown extends Entry['value']
    ? Entry['path']
    : [Extract<Entry['value'], number>] extends [never]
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

type ValuesAt<Entry extends { path: string; value: unknown }, Path extends string, Empty = never> = {
  [P in Path]:
    | (Entry extends unknown ? (P extends Entry['path'] ? NullIfAbsent<Entry['value']> : never) : never)
    | Empty
}
type NullIfAbsent<V> = V extends undefined ? null : V

/** The `Group` for an aggregation of these paths. */
export type GroupOf<
  Entry extends { path: string; value: unknown },
  By extends string,
  Sum extends string,
  Min extends string,
  Max extends string,
> = Group<ValuesAt<Entry, By>, Record<Sum, number>, ValuesAt<Entry, Min, null>, ValuesAt<Entry, Max, null>>
