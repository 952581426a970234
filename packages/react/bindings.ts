import type { ClientStatus, Operation, OutboxQuery, Problem, Row } from 'holdfast'
import { createContext, createElement, type ReactNode, useContext, useMemo } from 'react'
import {
  type AggregationOf,
  type AnyInclude,
  aggregateSource,
  type Bindable,
  type CountQueryOf,
  countSource,
  type DataOf,
  type FileOwner,
  fileUrlSource,
  type GroupOf,
  type Live,
  type LivePager,
  type NameOf,
  outboxSource,
  type PagerOptionsOf,
  type PathsOf,
  pagerSource,
  problemsSource,
  providedClient,
  type QueryOf,
  type RowAddress,
  type RowOf,
  rowSource,
  rowsSource,
  statusSource,
} from '../binding/index.js'
import { useSource } from './use-source.js'

/** A provider and its hooks. Queries and options are compared by value, so they can be written inline. */
export interface Bindings<C extends Bindable> {
  /** Hands `client` to the hooks below it. It does not close it. */
  ClientProvider(props: { client: C; children?: ReactNode }): ReactNode
  /** The provided client, for writing. */
  useClient(): C
  /** Rows that have not changed keep their identity, so a `memo` component for each renders only when its row does. */
  useRows<N extends NameOf<C>, const I extends AnyInclude = AnyInclude>(
    name: N,
    query?: QueryOf<C, N, I>,
  ): Live<RowOf<C, N, I>[]>
  /** How many rows match. It does not load them. */
  useCount<N extends NameOf<C>>(name: N, query?: CountQueryOf<C, N>): Live<number>
  /** Counts, sums, minimums and maximums for each group. Groups come in ascending order. */
  useAggregate<
    N extends NameOf<C>,
    By extends PathsOf<C, N>['groupBy'] = never,
    Sum extends PathsOf<C, N>['sum'] = never,
    Min extends PathsOf<C, N>['minOrMax'] = never,
    Max extends PathsOf<C, N>['minOrMax'] = never,
  >(name: N, query: AggregationOf<C, N, By, Sum, Min, Max>): Live<GroupOf<C, N, By, Sum, Min, Max>[]>
  /** One row. Its `data` is `undefined` if there is no such row. */
  useRow<N extends NameOf<C>>(name: N, row: RowAddress): Live<Row<DataOf<C, N>> | undefined>
  /** A URL for a row's file, which is downloaded if need be. Its `data` is `undefined` if there is no such file. */
  useFileUrl<N extends NameOf<C>>(name: N, row: FileOwner, file: string): Live<string | undefined>
  /** A list that loads page by page while the component is mounted. */
  usePager<N extends NameOf<C>>(name: N, options?: PagerOptionsOf<C, N>): LivePager<DataOf<C, N>>
  /** The unconfirmed operations, oldest first. */
  useOutbox(query?: OutboxQuery): Live<Operation[]>
  /** The rows that need a decision, oldest first. Pass one to `client.outbox.settle`. */
  useProblems(query?: OutboxQuery): Live<Problem[]>
  /** How the outbox and the pulls stand. */
  useSyncStatus(): Live<ClientStatus>
}

/** Makes the hooks for one type of client: `createBindings<typeof client>()`. Call it once, in a module. */
export function createBindings<C extends Bindable>(): Bindings<C> {
  // Boxed, so that a provider with no client yet differs from no provider.
  const Context = createContext<{ client: C } | undefined>(undefined)
  const useClient = (): C => providedClient(useContext(Context), 'Render this inside <ClientProvider>.').client

  return {
    ClientProvider({ client, children }) {
      const value = useMemo(() => ({ client }), [client])
      return createElement(Context.Provider, { value }, children)
    },
    useClient,
    useRows: (name, query) => useSource(rowsSource(useClient(), name, query)),
    useCount: (name, query) => useSource(countSource(useClient(), name, query)),
    useAggregate: (name, query) => useSource(aggregateSource(useClient(), name, query)),
    useRow: (name, row) => useSource(rowSource(useClient(), name, row)),
    useFileUrl: (name, row, file) => useSource(fileUrlSource(useClient(), name, row, file)),
    usePager: (name, options) => useSource(pagerSource(useClient(), name, options)),
    useOutbox: (query) => useSource(outboxSource(useClient(), query)),
    useProblems: (query) => useSource(problemsSource(useClient(), query)),
    useSyncStatus: () => useSource(statusSource(useClient())),
  }
}
