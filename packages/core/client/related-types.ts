import type { Observable } from 'rxjs'
import type { Below, CollectionOptions, PathEntry, Row, Untyped } from '../model/index.js'
import type { Pager, PagerOptions } from '../paging/index.js'
import type {
  Aggregation,
  GroupOf,
  NumberPath,
  OrderOf,
  Query,
  UncheckedInclude,
  Where,
  WhereOf,
} from '../query/index.js'

/*
 * The types of queries that follow references. In all of them, `C` is the client's collections as they were declared, and
 * `N` is the name of one.
 */

type DataOf<C, N> = C[N & keyof C] extends CollectionOptions<infer T, Untyped, Untyped, Untyped> ? T : never

/** A collection's references, from path to collection name. Those whose collection the compiler cannot see are left out. */
type RefsOf<C, N> = C[N & keyof C] extends { refs?: infer Refs }
  ? { [P in keyof Refs & string as [TargetOf<C, Refs[P]>] extends [never] ? never : P]: TargetOf<C, Refs[P]> }
  : never
type TargetOf<C, Ref> = Extract<Ref extends { to: infer To } ? To : Ref, keyof C>

/** Whether the compiler knows any reference between these collections. */
export type HasKnownRefs<C> = string extends keyof C
  ? false
  : [{ [N in keyof C]: keyof RefsOf<C, N> }[keyof C]] extends [never]
    ? false
    : true

/** The collection's own paths, and those through one of its references. */
type EntryOf<C, N> = Extract<
  | PathEntry<DataOf<C, N>>
  | { [P in keyof RefsOf<C, N> & string]: Below<P, PathEntry<DataOf<C, RefsOf<C, N>[P]>>, undefined> }[keyof RefsOf<
      C,
      N
    > &
      string],
  { path: string; value: unknown }
>

type PathOf<C, N> = EntryOf<C, N>['path']

/** A `where` and an `orderBy` whose paths may lead through one reference. */
export interface RelatedFilter<C, N> {
  where?: Where<DataOf<C, N>> | WhereOf<EntryOf<C, N>>
  orderBy?: Query<DataOf<C, N>>['orderBy'] | OrderOf<EntryOf<C, N>>
}

/** A `Query` of the collection `N`. `I` is its `include`, as written. */
export type RelatedQuery<C, N, I> = RelatedFilter<C, N> &
  Pick<Query<unknown>, 'offset' | 'limit' | 'search'> & { include?: I & CheckedInclude<C, N, I> }

/** The compiler does not refuse extra keys in a type that it has inferred, so these types make each such key `never`. */
type CheckedInclude<C, N, I> = string extends keyof I
  ? unknown
  : { [Name in keyof I]: CheckedEntry<C, N, Name, I[Name]> }

type CheckedEntry<C, N, Name, Given> = Given extends { from: infer From }
  ? From extends keyof C
    ? { by: RefTo<C, From, N> } & CheckedOptions<C, From, Given>
    : { from: keyof C }
  : Name extends keyof RefsOf<C, N>
    ?
        | true
        | {
            [Option in keyof Given]: Option extends 'include'
              ? CheckedInclude<C, RefsOf<C, N>[Name], Given[Option]>
              : never
          }
    : never

type RefTo<C, From, N> = keyof { [P in keyof RefsOf<C, From> as RefsOf<C, From>[P] extends N ? P : never]: true }

type CheckedOptions<C, N, Given> = {
  [Option in keyof Given]: Option extends 'include'
    ? CheckedInclude<C, N, Given[Option]>
    : Option extends 'where'
      ? RelatedFilter<C, N>['where'] & KnownPaths<C, N, Given[Option]>
      : Option extends 'orderBy'
        ? RelatedFilter<C, N>['orderBy'] & KnownPaths<C, N, Given[Option]>
        : Option extends 'from' | 'by' | 'count' | 'offset' | 'limit'
          ? unknown
          : never
}

type KnownPaths<C, N, Given> = {
  [Key in keyof Given]: Key extends 'OR' | 'AND'
    ? EachWithKnownPaths<C, N, Given[Key]>
    : Key extends 'NOT'
      ? KnownPaths<C, N, Given[Key]>
      : Key extends PathOf<C, N>
        ? unknown
        : never
}
type EachWithKnownPaths<C, N, Given> = { [Index in keyof Given]: KnownPaths<C, N, Given[Index]> }

/** A row of the collection `N`, with what the include `I` adds to it. */
export type RelatedRow<C, N, I> = [I] extends [undefined]
  ? Row<DataOf<C, N>>
  : string extends keyof I
    ? Row<DataOf<C, N>>
    : Omit<Row<DataOf<C, N>>, 'related'> & { related: { -readonly [Name in keyof I]: Included<C, N, Name, I[Name]> } }

type Included<C, N, Name, Given, Inner = Given extends { include: infer I } ? I : undefined> = Given extends {
  count: true
}
  ? number
  : Given extends { from: infer From }
    ? RelatedRow<C, From, Inner>[]
    : IsList<C, N, Name> extends true
      ? RelatedRow<C, RefsOf<C, N>[Name & keyof RefsOf<C, N>], Inner>[]
      : RelatedRow<C, RefsOf<C, N>[Name & keyof RefsOf<C, N>], Inner> | undefined

type IsList<C, N, Path> = Path extends `${string}*${string}`
  ? true
  : `${Path & string}.*` extends PathOf<C, N>
    ? true
    : false

type RelatedAggregation<C, N, By, Sum, Min, Max> = Omit<Aggregation<unknown, By, Sum, Min, Max>, 'where'> &
  Pick<RelatedFilter<C, N>, 'where'>

/** The queries of a collection, typed with the references between all the client's collections. See `Collection`. */
export interface RelatedQueries<C, N> {
  find<const I extends UncheckedInclude | undefined = undefined>(
    query: RelatedQuery<C, N, I>,
  ): Promise<RelatedRow<C, N, I>[]>
  watch<const I extends UncheckedInclude | undefined = undefined>(
    query: RelatedQuery<C, N, I>,
  ): Observable<RelatedRow<C, N, I>[]>
  count(query: Pick<RelatedQuery<C, N, undefined>, 'where' | 'search'>): Promise<number>
  watchCount(query: Pick<RelatedQuery<C, N, undefined>, 'where' | 'search'>): Observable<number>
  aggregate<
    By extends PathOf<C, N> = never,
    Sum extends NumberPath<EntryOf<C, N>> = never,
    Min extends PathOf<C, N> = never,
    Max extends PathOf<C, N> = never,
  >(query: RelatedAggregation<C, N, By, Sum, Min, Max>): Promise<GroupOf<EntryOf<C, N>, By, Sum, Min, Max>[]>
  watchAggregate<
    By extends PathOf<C, N> = never,
    Sum extends NumberPath<EntryOf<C, N>> = never,
    Min extends PathOf<C, N> = never,
    Max extends PathOf<C, N> = never,
  >(query: RelatedAggregation<C, N, By, Sum, Min, Max>): Observable<GroupOf<EntryOf<C, N>, By, Sum, Min, Max>[]>
  pager(options: Omit<PagerOptions<unknown>, 'where' | 'orderBy'> & RelatedFilter<C, N>): Pager<DataOf<C, N>>
}
