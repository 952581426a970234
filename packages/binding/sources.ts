import type { ClientStatus, Key, Operation, OutboxQuery, Problem, Query, Row, ServerId } from 'holdfast'
import { concatWith, NEVER, of } from 'rxjs'
import { type Bindable, collectionOf, type DataOf, type NameOf } from './client.js'
import { createSource, type Live, type Source } from './source.js'

/** Names a row. `undefined` names none, for when nothing is selected. */
export type RowAddress = Key | { id: ServerId } | undefined

/** The rows that match a query. */
export function rowsSource<C extends Bindable, N extends NameOf<C>>(
  client: C,
  name: N,
  query?: Query<DataOf<C, N>>,
): Source<Live<Row<DataOf<C, N>>[]>> {
  return createSource(client, { name, query }, (client, { query }) => collectionOf<C, N>(client, name).watch(query))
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
