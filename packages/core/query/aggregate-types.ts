import type { PathEntry } from '../model/index.js'
import type { Group, Ordered, PathWith } from './query-types.js'
import type { EntryThroughRef, RelatedFilter, ValueAt } from './related-types.js'

/** An aggregate can follow a reference only if it names one row. */
type EntryOf<T, Scope> = PathEntry<T> | EntryThroughRef<Scope, false>

/** The paths that each option of a `RelatedAggregation` can name. */
export interface AggregatePaths<T, Scope> {
  groupBy: PathWith<EntryOf<T, Scope>, unknown>
  sum: PathWith<EntryOf<T, Scope>, number>
  minOrMax: PathWith<EntryOf<T, Scope>, Ordered>
}

/**
 * An `Aggregation` that is checked against the references between collections, as a `RelatedQuery` is. The last four
 * type parameters are the paths in each option.
 */
export interface RelatedAggregation<T, Scope, By, Sum, Min, Max> extends Pick<RelatedFilter<T, Scope>, 'where'> {
  /** Without it, all rows form one group. A path such as 'tags.*' puts a row in the group of each of its tags. */
  groupBy?: readonly By[]
  sum?: readonly Sum[]
  min?: readonly Min[]
  max?: readonly Max[]
}

/** The `Group` that a `RelatedAggregation` with the same type arguments gives. */
export type RelatedGroup<T, Scope, By, Sum, Min, Max> = Group<
  { [Path in By & string]: NullIfAbsent<ValueAt<EntryOf<T, Scope>, Path>> },
  { [Path in Sum & string]: number },
  { [Path in Min & string]: NullIfAbsent<ValueAt<EntryOf<T, Scope>, Path>> | null },
  { [Path in Max & string]: NullIfAbsent<ValueAt<EntryOf<T, Scope>, Path>> | null }
>

type NullIfAbsent<V> = V extends undefined ? null : V
