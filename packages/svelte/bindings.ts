import type { ClientStatus, Operation, OutboxQuery, PagerOptions, Problem, Query, Row } from 'holdfast'
import { getContext, setContext } from 'svelte'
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
  useRows<N extends NameOf<C>>(
    name: N,
    query?: MaybeGetter<Query<DataOf<C, N>> | undefined>,
  ): Current<Live<Row<DataOf<C, N>>[]>>
  /** One row. Its `data` is `undefined` if there is no such row. */
  useRow<N extends NameOf<C>>(name: N, row: MaybeGetter<RowAddress>): Current<Live<Row<DataOf<C, N>> | undefined>>
  /** A list that loads page by page while it is shown. */
  usePager<N extends NameOf<C>>(
    name: N,
    options?: MaybeGetter<PagerOptions<DataOf<C, N>> | undefined>,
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
    useRow: (name, row) => use((client) => rowSource(client, name, read(row))),
    usePager: (name, options) => use((client) => pagerSource(client, name, read(options))),
    useOutbox: (query) => use((client) => outboxSource(client, read(query))),
    useProblems: (query) => use((client) => problemsSource(client, read(query))),
    useSyncStatus: () => use(statusSource),
  }
}

function read<T>(value: MaybeGetter<T>): T {
  return typeof value === 'function' ? (value as () => T)() : value
}
