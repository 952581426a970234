import type { PathEntry, Row } from '../model/index.js'
import type { AnyEntry, Operators, OrderOf, Query } from './query-types.js'
import type { DataOf, EntryThroughRef, IsList, RefsOf, RelatedFilter, TargetOf, ValueAt } from './related-types.js'

/* `I` is an `include` as the app wrote it. For `C`, `N` and `Scope`, see `related-types.ts`. */

/**
 * A `Query` that is checked against the references between collections. `Scope` is the last type argument of a client's
 * `Collection`, and `I` is the query's `include`. You need this type only to write a generic wrapper, such as a hook.
 */
export interface RelatedQuery<T, Scope, I = undefined>
  extends RelatedFilter<T, Scope>,
    Pick<Query<T>, 'offset' | 'limit' | 'search'> {
  /**
   * Fills `row.related[name]`. `true` follows the reference of that name. `{ from, by }` gives the rows of the
   * collection `from` whose reference `by` names this row, or with `count` their number.
   */
  include?: I & NoInfer<CheckedInScope<Scope, I>>
}

/** 'named' if the compiler knows which names an include has. It does not for the `include` of the type `Query`. */
type Kind<I> = I extends undefined ? 'plain' : string extends keyof I ? 'plain' : 'named'

type CheckedInScope<Scope, I> =
  Kind<I> extends 'plain'
    ? unknown
    : 0 extends 1 & Scope
      ? unknown
      : Scope extends { collections: infer C; name: infer N }
        ? CheckedInclude<C, N, I>
        : unknown

/**
 * The compiler does not refuse extra keys in a type that it has inferred, so these types make each such key `never`.
 */
type CheckedInclude<C, N, I> =
  Kind<I> extends 'plain' ? unknown : { [Name in keyof I]: CheckedEntry<C, N, Name, I[Name]> }

type CheckedEntry<C, N, Name, Given> = Given extends { from: infer From }
  ? From extends keyof C
    ? { by: RefTo<C, From, N> } & CheckedReferrers<C, From, Given>
    : { from: keyof C }
  : Name extends keyof RefsOf<C, N>
    ? true | CheckedTargets<C, TargetOf<C, N, Name>, Given>
    : never

type RefTo<C, From, N> = keyof { [P in keyof RefsOf<C, From> as RefsOf<C, From>[P] extends N ? P : never]: true }

type CheckedTargets<C, N, Given> = {
  [Option in keyof Given]: Option extends 'include' ? CheckedInclude<C, N, Given[Option]> : never
}

type CheckedReferrers<C, N, Given> = {
  [Option in keyof Given]: Option extends 'include'
    ? CheckedInclude<C, N, Given[Option]>
    : Option extends 'where'
      ? CheckedWhere<EntryOf<C, N, boolean>, Given[Option]>
      : Option extends 'orderBy'
        ? CheckedOrder<OrderOf<EntryOf<C, N, false>>, Given[Option]>
        : Option extends 'from' | 'by' | 'count' | 'offset' | 'limit'
          ? unknown
          : never
}

type EntryOf<C, N, Lists extends boolean> = Extract<
  PathEntry<DataOf<C, N>> | EntryThroughRef<{ collections: C; name: N }, Lists>,
  AnyEntry
>

type CheckedOrder<Order, Given> = { [Path in keyof Given]: Path extends keyof Order ? Order[Path] : never }

type CheckedWhere<Entry extends AnyEntry, Given> = {
  [Key in keyof Given]: Key extends 'OR' | 'AND'
    ? readonly unknown[] & EachChecked<Entry, Given[Key]>
    : Key extends 'NOT'
      ? CheckedWhere<Entry, Given[Key]>
      : Key extends Entry['path']
        ? CheckedCondition<ValueAt<Entry, Key> | null | undefined, Given[Key]>
        : never
}
type EachChecked<Entry extends AnyEntry, Given> = { [Index in keyof Given]: CheckedWhere<Entry, Given[Index]> }

/** Either a value of type `V`, or operators that suit it. */
type CheckedCondition<V, Given> = Given extends V
  ? V
  : Given extends string | number | boolean | bigint | Date | readonly unknown[]
    ? V | Readonly<V>
    : [keyof Given & keyof Operators<unknown>] extends [never]
      ? V
      : Operators<V> & { [Name in Exclude<keyof Given, keyof Operators<V>>]?: never }

/**
 * A row that a `RelatedQuery` gives: a `Row` whose `related` is typed by the include `I`. It is written as a lookup and
 * not as a conditional type, so that the compiler lets a test replace `find` with a function that returns plain Rows.
 */
export type RelatedRow<T, Scope, I> = {
  plain: Row<T>
  named: 0 extends 1 & Scope
    ? Row<T>
    : Scope extends { collections: infer C; name: infer N }
      ? Omit<Row<T>, 'related'> & { related: { -readonly [Name in keyof I]: Included<C, N, Name, I[Name]> } }
      : Row<T>
}[Kind<I>]

type Included<C, N, Name, Given> = Given extends { count: true }
  ? number
  : Given extends { from: infer From }
    ? IncludedRow<C, From, Given>[]
    : IsList<C, N, Name> extends true
      ? IncludedRow<C, TargetOf<C, N, Name>, Given>[]
      : IncludedRow<C, TargetOf<C, N, Name>, Given> | undefined

type IncludedRow<C, N, Given> = RelatedRow<
  DataOf<C, N>,
  { collections: C; name: N },
  Given extends { include: infer I } ? I : undefined
>
