import type { Observable } from 'rxjs'
import type {
  Action,
  AnyCollectionOptions,
  CollectionOptions,
  Fetch,
  FileChanges,
  Key,
  Row,
  RunningMachine,
  ServerId,
  SyncEvent,
  Untyped,
} from '../model/index.js'
import type { Pager, PagerOptions } from '../paging/index.js'
import type { PullOptions } from '../pull/index.js'
import type {
  AggregatePaths,
  Query,
  RelatedAggregation,
  RelatedGroup,
  RelatedQuery,
  RelatedRow,
  ScopeOf,
} from '../query/index.js'
import type { Outbox } from './outbox.js'
import type { ClientStatus } from './status.js'
import type { Write } from './writing.js'

/** The four ways to change a collection. */
export interface Writer<T, Actions, Editable, Result> {
  /** With client ids, the id is `options.id`, or else the row's key. */
  create(data: Editable, options?: { id?: ServerId; files?: FileChanges }): Result
  /**
   * Sets values on the row as the user saw it, however long ago. A field is sent if it differs from the Row, or if this
   * device has written it since. What others have changed or deleted since meets the conflict strategy. This device's
   * own writes are never a conflict, so a form can save many times from one Row. To count or accumulate, use an action.
   */
  update(row: Key | Row<T>, change: Partial<Editable>, options?: { files?: FileChanges }): Result
  /** Sets values on the row as it is stored now. */
  update(key: Key, change: Partial<Editable>): Result
  /**
   * Deletes a row. If you pass a Row and someone else has changed it since it was read, the conflict strategy decides.
   * `holdMs` keeps the request back for that long, even from `sync()`, so that the user can `cancel` it.
   */
  delete(row: Key | Row<T>, options?: { holdMs?: number }): Result
  delete(key: Key): Result
  /** Runs an action. If you pass a Row, a `conditional` action is checked against the row as the user saw it. */
  run<N extends keyof Actions>(
    name: N,
    row: Key | Row<T>,
    input?: Actions[N] extends Action<T, infer I> ? I : never,
  ): Result
  run<N extends keyof Actions>(name: N, key: Key, input?: Actions[N] extends Action<T, infer I> ? I : never): Result
}

/**
 * The rows of one kind. Every read is local. The client fills in `Scope`, from which the compiler knows the references
 * between collections. Leave it out when you write this type.
 */
export interface Collection<T, Actions = Record<never, never>, Editable = T, Scope = Untyped>
  extends Writer<T, Actions, Editable, Promise<Write>> {
  get(row: Key | { id: ServerId }): Promise<Row<T> | undefined>
  find<const I extends Query<T>['include'] = undefined>(
    query?: RelatedQuery<T, Scope, I>,
  ): Promise<RelatedRow<T, Scope, I>[]>
  /** Emits the result whenever it changes. Rows that have not changed stay the same objects. */
  watch<const I extends Query<T>['include'] = undefined>(
    query?: RelatedQuery<T, Scope, I>,
  ): Observable<RelatedRow<T, Scope, I>[]>
  /**
   * How many rows match. Given a whole `Query`, it ignores the other options, so it gives the total for a paged screen.
   */
  count(query?: Pick<RelatedQuery<T, Scope>, 'where' | 'search'>): Promise<number>
  watchCount(query?: Pick<RelatedQuery<T, Scope>, 'where' | 'search'>): Observable<number>
  /** Counts, sums, minimums and maximums for each group. Groups come in ascending order. */
  aggregate<
    By extends AggregatePaths<T, Scope>['groupBy'] = never,
    Sum extends AggregatePaths<T, Scope>['sum'] = never,
    Min extends AggregatePaths<T, Scope>['minOrMax'] = never,
    Max extends AggregatePaths<T, Scope>['minOrMax'] = never,
  >(query: RelatedAggregation<T, Scope, By, Sum, Min, Max>): Promise<RelatedGroup<T, Scope, By, Sum, Min, Max>[]>
  watchAggregate<
    By extends AggregatePaths<T, Scope>['groupBy'] = never,
    Sum extends AggregatePaths<T, Scope>['sum'] = never,
    Min extends AggregatePaths<T, Scope>['minOrMax'] = never,
    Max extends AggregatePaths<T, Scope>['minOrMax'] = never,
  >(query: RelatedAggregation<T, Scope, By, Sum, Min, Max>): Observable<RelatedGroup<T, Scope, By, Sum, Min, Max>[]>
  watchRow(row: Key | { id: ServerId }): Observable<Row<T> | undefined>
  /** Catches up by the change feed, or by listing every page if there is none or `full` is set. Rejects on failure. */
  pull(options?: PullOptions): Promise<void>
  /** Reads one row from the server, whether or not it is stored. `undefined` if it is gone. Rejects on failure. */
  pullRow(row: Key | { id: ServerId }): Promise<Row<T> | undefined>
  /** The file from this device, or else downloaded and kept. `undefined` if the row has no such file. */
  readFile(row: Key | Row<T>, name: string, options?: { signal?: AbortSignal }): Promise<Blob | undefined>
  pager(
    options?: Omit<PagerOptions<T>, 'where' | 'orderBy'> & Pick<RelatedQuery<T, Scope>, 'where' | 'orderBy'>,
  ): Pager<T>
}

type Bound<Collections> = {
  [N in keyof Collections]: Collections[N] extends CollectionOptions<infer T, infer A, infer S, Untyped>
    ? Collection<T, A, Omit<T, S>, ScopeOf<Collections, N>>
    : never
}

type Drafts<Collections> = {
  [N in keyof Collections]: Collections[N] extends CollectionOptions<infer T, infer A, infer S, Untyped>
    ? Writer<T, A, Omit<T, S>, { key: Key }>
    : never
}

/** One account's data, and its connection to the API. */
export interface Client<Collections> {
  readonly account: string
  collections: Bound<Collections>
  outbox: Outbox
  status$: Observable<ClientStatus>
  events$: Observable<SyncEvent>
  /** The pull machine that changed last, and the plugins' machines, for tools to draw. It may change in any release. */
  unstable_machines$: Observable<RunningMachine[]>
  /** Resolves when the store is open. You need not await it, because every call waits for the store. */
  ready(): Promise<void>
  /**
   * Saves several writes together, all or none. They are still sent one by one. `build` must be synchronous, and cannot
   * make online-only writes.
   */
  transaction(build: (collections: Drafts<Collections>) => void): Promise<Write[]>
  /**
   * Sends all that can be sent now, skipping backoff but not Retry-After, then follows the change feeds.
   * An operation that fails transiently is not tried twice in one call; a resend after a token refresh or
   * a merge does not count. Network failures do not reject.
   */
  sync(options?: { signal?: AbortSignal }): Promise<ClientStatus>
  /** Call it when the user has signed in again. */
  resumeAuth(): Promise<void>
  /** fetch, with this client's base URL, credentials and plugins. */
  fetch: Fetch
  /**
   * Closes the client and erases the account's data. With unsent changes, 'refuse' (default) rejects and leaves
   * the client usable, and 'keep' leaves the database for this account's next sign-in.
   */
  logout(options?: { unsent?: 'refuse' | 'keep' | 'discard' }): Promise<void>
  /** Completes every stream. */
  close(): Promise<void>
}

/** A client whose collections are not known, as a plugin sees it. */
export type AnyClient = Omit<Client<Record<string, AnyCollectionOptions>>, 'collections' | 'transaction'> & {
  collections: Record<string, Collection<Untyped, Untyped, Untyped>>
  transaction(build: (collections: Untyped) => void): Promise<Write[]>
}
