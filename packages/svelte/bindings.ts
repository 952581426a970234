import type { ClientStatus, Operation, OutboxQuery, Problem, Row } from 'holdfast'
import { getContext, setContext } from 'svelte'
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
  type Source,
  statusSource,
} from '../binding/index.js'
import { type Current, useSource } from './use-source.js'

type MaybeGetter<T> = T | (() => T)

/** Call these while a component initialises. Pass a getter for whatever depends on runes. */
export interface Bindings<C extends Bindable> {
  /** Hands `client` to this component and its descendants. It does not close it. */
  provideClient(client: MaybeGetter<C>): void
  /** The provided client, for writing. */
  useClient(): Current<C>
  /** Rows that have not changed keep their identity, so a keyed each block updates only the rows that did. */
  useRows<N extends NameOf<C>, const I extends AnyInclude = AnyInclude>(
    name: N,
    query?: MaybeGetter<QueryOf<C, N, I> | undefined>,
  ): Current<Live<RowOf<C, N, I>[]>>
  /** How many rows match. It does not load them. */
  useCount<N extends NameOf<C>>(name: N, query?: MaybeGetter<CountQueryOf<C, N> | undefined>): Current<Live<number>>
  /** Counts, sums, minimums and maximums for each group. Groups come in ascending order. */
  useAggregate<
    N extends NameOf<C>,
    By extends PathsOf<C, N>['groupBy'] = never,
    Sum extends PathsOf<C, N>['sum'] = never,
    Min extends PathsOf<C, N>['minOrMax'] = never,
    Max extends PathsOf<C, N>['minOrMax'] = never,
  >(
    name: N,
    query: MaybeGetter<AggregationOf<C, N, By, Sum, Min, Max>>,
  ): Current<Live<GroupOf<C, N, By, Sum, Min, Max>[]>>
  /** One row. Its `data` is `undefined` if there is no such row. */
  useRow<N extends NameOf<C>>(name: N, row: MaybeGetter<RowAddress>): Current<Live<Row<DataOf<C, N>> | undefined>>
  /** A URL for a row's file, which is downloaded if need be. Its `data` is `undefined` if there is no such file. */
  useFileUrl<N extends NameOf<C>>(
    name: N,
    row: MaybeGetter<FileOwner>,
    file: MaybeGetter<string>,
  ): Current<Live<string | undefined>>
  /** A list that loads page by page while it is shown. */
  usePager<N extends NameOf<C>>(
    name: N,
    options?: MaybeGetter<PagerOptionsOf<C, N> | undefined>,
  ): Current<LivePager<DataOf<C, N>>>
  /** The unconfirmed operations, oldest first. */
  useOutbox(query?: MaybeGetter<OutboxQuery | undefined>): Current<Live<Operation[]>>
  /** The rows that need a decision, oldest first. Pass one to `client.outbox.settle`. */
  useProblems(query?: MaybeGetter<OutboxQuery | undefined>): Current<Live<Problem[]>>
  /** How the outbox and the pulls stand. */
  useSyncStatus(): Current<Live<ClientStatus>>
}

/** Makes the functions for one type of client: `createBindings<typeof client>()`. Call it once, in a module. */
export function createBindings<C extends Bindable>(): Bindings<C> {
  const key = Symbol('holdfast client')
  const useClient = (): Current<C> =>
    providedClient(getContext<Current<C> | undefined>(key), 'Call provideClient in this component or a parent.')
  function use<State>(make: (client: C) => Source<State>): Current<State> {
    const client = useClient()
    return useSource(() => make(client.current))
  }

  return {
    provideClient(client) {
      setContext<Current<C>>(key, {
        get current() {
          return read(client)
        },
      })
    },
    useClient,
    useRows: (name, query) => use((client) => rowsSource(client, name, read(query))),
    useCount: (name, query) => use((client) => countSource(client, name, read(query))),
    useAggregate: (name, query) => use((client) => aggregateSource(client, name, read(query))),
    useRow: (name, row) => use((client) => rowSource(client, name, read(row))),
    useFileUrl: (name, row, file) => use((client) => fileUrlSource(client, name, read(row), read(file))),
    usePager: (name, options) => use((client) => pagerSource(client, name, read(options))),
    useOutbox: (query) => use((client) => outboxSource(client, read(query))),
    useProblems: (query) => use((client) => problemsSource(client, read(query))),
    useSyncStatus: () => use(statusSource),
  }
}

function read<T>(value: MaybeGetter<T>): T {
  return typeof value === 'function' ? (value as () => T)() : value
}
