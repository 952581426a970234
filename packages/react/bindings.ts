import type { ClientStatus, Operation, OutboxQuery, PagerOptions, Problem, Query, Row } from 'holdfast'
import { createContext, createElement, type ReactNode, useContext, useMemo } from 'react'
import {
  type Bindable,
  type DataOf,
  type Live,
  type LivePager,
  type NameOf,
  outboxSource,
  pagerSource,
  problemsSource,
  providedClient,
  type RowAddress,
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
  useRows<N extends NameOf<C>>(name: N, query?: Query<DataOf<C, N>>): Live<Row<DataOf<C, N>>[]>
  /** One row. Its `data` is `undefined` if there is no such row. */
  useRow<N extends NameOf<C>>(name: N, row: RowAddress): Live<Row<DataOf<C, N>> | undefined>
  /** A list that loads page by page while the component is mounted. */
  usePager<N extends NameOf<C>>(name: N, options?: PagerOptions<DataOf<C, N>>): LivePager<DataOf<C, N>>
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
    useRow: (name, row) => useSource(rowSource(useClient(), name, row)),
    usePager: (name, options) => useSource(pagerSource(useClient(), name, options)),
    useOutbox: (query) => useSource(outboxSource(useClient(), query)),
    useProblems: (query) => useSource(problemsSource(useClient(), query)),
    useSyncStatus: () => useSource(statusSource(useClient())),
  }
}
