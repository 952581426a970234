import type { ClientStatus, Operation, OutboxQuery, Problem, Row } from 'holdfast'
import {
  type App,
  type ComputedRef,
  computed,
  type InjectionKey,
  inject,
  type MaybeRefOrGetter,
  provide,
  toRaw,
  toValue,
} from 'vue'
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
import { useSource } from './use-source.js'

/** Composables that take values, refs or getters, and end with their scope. */
export interface Bindings<C extends Bindable> {
  /** Hands `client` to this component's descendants, or to the whole of `app`. It does not close it. */
  provideClient(client: MaybeRefOrGetter<C>, app?: App): void
  /** The provided client, for writing. */
  useClient(): ComputedRef<C>
  /** Rows that have not changed keep their identity, so a component for each renders only when its row does. */
  useRows<N extends NameOf<C>, const I extends AnyInclude = AnyInclude>(
    name: N,
    query?: MaybeRefOrGetter<QueryOf<C, N, I> | undefined>,
  ): ComputedRef<Live<RowOf<C, N, I>[]>>
  /** How many rows match. It does not load them. */
  useCount<N extends NameOf<C>>(
    name: N,
    query?: MaybeRefOrGetter<CountQueryOf<C, N> | undefined>,
  ): ComputedRef<Live<number>>
  /** Counts, sums, minimums and maximums for each group. Groups come in ascending order. */
  useAggregate<
    N extends NameOf<C>,
    By extends PathsOf<C, N>['groupBy'] = never,
    Sum extends PathsOf<C, N>['sum'] = never,
    Min extends PathsOf<C, N>['minOrMax'] = never,
    Max extends PathsOf<C, N>['minOrMax'] = never,
  >(
    name: N,
    query: MaybeRefOrGetter<AggregationOf<C, N, By, Sum, Min, Max>>,
  ): ComputedRef<Live<GroupOf<C, N, By, Sum, Min, Max>[]>>
  /** One row. Its `data` is `undefined` if there is no such row. */
  useRow<N extends NameOf<C>>(
    name: N,
    row: MaybeRefOrGetter<RowAddress>,
  ): ComputedRef<Live<Row<DataOf<C, N>> | undefined>>
  /** A URL for a row's file, which is downloaded if need be. Its `data` is `undefined` if there is no such file. */
  useFileUrl<N extends NameOf<C>>(
    name: N,
    row: MaybeRefOrGetter<FileOwner>,
    file: MaybeRefOrGetter<string>,
  ): ComputedRef<Live<string | undefined>>
  /** A list that loads page by page. */
  usePager<N extends NameOf<C>>(
    name: N,
    options?: MaybeRefOrGetter<PagerOptionsOf<C, N> | undefined>,
  ): ComputedRef<LivePager<DataOf<C, N>>>
  /** The unconfirmed operations, oldest first. */
  useOutbox(query?: MaybeRefOrGetter<OutboxQuery | undefined>): ComputedRef<Live<Operation[]>>
  /** The rows that need a decision, oldest first. Pass one to `client.outbox.settle`. */
  useProblems(query?: MaybeRefOrGetter<OutboxQuery | undefined>): ComputedRef<Live<Problem[]>>
  /** How the outbox and the pulls stand. */
  useSyncStatus(): ComputedRef<Live<ClientStatus>>
}

/** Makes the composables for one type of client: `createBindings<typeof client>()`. Call it once, in a module. */
export function createBindings<C extends Bindable>(): Bindings<C> {
  const key: InjectionKey<ComputedRef<C>> = Symbol('holdfast client')
  const useClient = (): ComputedRef<C> =>
    providedClient(inject(key, undefined), 'Call provideClient in a parent component, or pass it the app.')
  function use<State>(make: (client: C) => Source<State>): ComputedRef<State> {
    const client = useClient()
    return useSource(() => make(client.value))
  }

  return {
    provideClient(client, app) {
      // A plain ref() wraps the client in a deep proxy, which its streams have no use for.
      const provided = computed(() => toRaw(toValue(client)))
      if (app) app.provide(key, provided)
      else provide(key, provided)
    },
    useClient,
    useRows: (name, query) => use((client) => rowsSource(client, name, toValue(query))),
    useCount: (name, query) => use((client) => countSource(client, name, toValue(query))),
    useAggregate: (name, query) => use((client) => aggregateSource(client, name, toValue(query))),
    useRow: (name, row) => use((client) => rowSource(client, name, toValue(row))),
    useFileUrl: (name, row, file) => use((client) => fileUrlSource(client, name, toValue(row), toValue(file))),
    usePager: (name, options) => use((client) => pagerSource(client, name, toValue(options))),
    useOutbox: (query) => use((client) => outboxSource(client, toValue(query))),
    useProblems: (query) => use((client) => problemsSource(client, toValue(query))),
    useSyncStatus: () => use(statusSource),
  }
}
