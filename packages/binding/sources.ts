import type { ClientStatus, Key, Operation, OutboxQuery, Problem, Query, Row, ServerId } from 'holdfast'
import { concatWith, NEVER, type Observable, of } from 'rxjs'
import { type Bindable, collectionOf, type DataOf, type NameOf } from './client.js'
import type { AggregationOf, CountQueryOf, GroupOf, QueryOf, RowOf } from './query-types.js'
import { createSource, type Live, type Source } from './source.js'

/** Names a row. `undefined` names none, for when nothing is selected. */
export type RowAddress = Key | { id: ServerId } | undefined

/*
 * `collectionOf` gives a collection whose type knows no references. So the next three functions take a query that the
 * compiler has checked against the references, and cast it and its result.
 */

/** The rows that match a query. */
export function rowsSource<C extends Bindable, N extends NameOf<C>, I>(
  client: C,
  name: N,
  query?: QueryOf<C, N, I>,
): Source<Live<RowOf<C, N, I>[]>> {
  return createSource(client, { name, query }, (client, { query }) => {
    const rows$: Observable<unknown> = collectionOf<C, N>(client, name).watch(query as Query<DataOf<C, N>>)
    return rows$ as Observable<RowOf<C, N, I>[]>
  })
}

/** How many rows match a query. */
export function countSource<C extends Bindable, N extends NameOf<C>>(
  client: C,
  name: N,
  query?: CountQueryOf<C, N>,
): Source<Live<number>> {
  return createSource(client, { name, count: query }, (client, { count }) =>
    collectionOf<C, N>(client, name).watchCount(count as Query<DataOf<C, N>>),
  )
}

/** The groups of an aggregation. */
export function aggregateSource<C extends Bindable, N extends NameOf<C>, By, Sum, Min, Max>(
  client: C,
  name: N,
  query: AggregationOf<C, N, By, Sum, Min, Max>,
): Source<Live<GroupOf<C, N, By, Sum, Min, Max>[]>> {
  return createSource(client, { name, aggregate: query }, (client, { aggregate }) => {
    const groups$: Observable<unknown> = collectionOf<C, N>(client, name).watchAggregate(aggregate as object)
    return groups$ as Observable<GroupOf<C, N, By, Sum, Min, Max>[]>
  })
}

/** One row, or `undefined` while there is no such row. */
export function rowSource<C extends Bindable, N extends NameOf<C>>(
  client: C,
  name: N,
  row: RowAddress,
): Source<Live<Row<DataOf<C, N>> | undefined>> {
  return createSource(client, { name, row }, (client, { row }) =>
    row === undefined ? of(undefined).pipe(concatWith(NEVER)) : collectionOf<C, N>(client, name).watchRow(row),
  )
}

/** The unconfirmed operations. */
export function outboxSource(client: Bindable, query?: OutboxQuery): Source<Live<Operation[]>> {
  return createSource(client, { outbox: query }, ({ outbox }, asked) => outbox.watch(asked.outbox))
}

/** The rows that need a decision. */
export function problemsSource(client: Bindable, query?: OutboxQuery): Source<Live<Problem[]>> {
  return createSource(client, { problems: query }, ({ outbox }, asked) => outbox.watchProblems(asked.problems))
}

/** How the outbox and the pulls stand. */
export function statusSource(client: Bindable): Source<Live<ClientStatus>> {
  return createSource(client, 'status', ({ status$ }) => status$)
}
