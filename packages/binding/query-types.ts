import type {
  AggregatePaths,
  Collection,
  PagerOptions,
  Query,
  RelatedAggregation,
  RelatedGroup,
  RelatedQuery,
  RelatedRow,
} from 'holdfast'
import type { Bindable, DataOf, NameOf } from './client.js'

/* The types that a collection's own methods take and give, looked up by a client `C` and a collection's name `N`. */

// biome-ignore lint/suspicious/noExplicitAny: it matches every type argument, and is the `Scope` that knows no references.
type Any = any

/** What the compiler knows about the references between the client's collections. */
type ScopeOf<C extends Bindable, N extends NameOf<C>> =
  NonNullable<C>['collections'][N] extends Collection<Any, Any, Any, infer Scope> ? Scope : Any

export type AnyInclude = Query<unknown>['include']

/** `I` is the query's `include`, as the app wrote it. */
export type QueryOf<C extends Bindable, N extends NameOf<C>, I = undefined> = RelatedQuery<
  DataOf<C, N>,
  ScopeOf<C, N>,
  I
>

export type RowOf<C extends Bindable, N extends NameOf<C>, I> = RelatedRow<DataOf<C, N>, ScopeOf<C, N>, I>

export type CountQueryOf<C extends Bindable, N extends NameOf<C>> = Pick<QueryOf<C, N>, 'where' | 'search'>

export type PagerOptionsOf<C extends Bindable, N extends NameOf<C>> = Omit<
  PagerOptions<DataOf<C, N>>,
  'where' | 'orderBy'
> &
  Pick<QueryOf<C, N>, 'where' | 'orderBy'>

export type PathsOf<C extends Bindable, N extends NameOf<C>> = AggregatePaths<DataOf<C, N>, ScopeOf<C, N>>

/** The last four type parameters are the paths in `groupBy`, `sum`, `min` and `max`. */
export type AggregationOf<C extends Bindable, N extends NameOf<C>, By, Sum, Min, Max> = RelatedAggregation<
  DataOf<C, N>,
  ScopeOf<C, N>,
  By,
  Sum,
  Min,
  Max
>

export type GroupOf<C extends Bindable, N extends NameOf<C>, By, Sum, Min, Max> = RelatedGroup<
  DataOf<C, N>,
  ScopeOf<C, N>,
  By,
  Sum,
  Min,
  Max
>
