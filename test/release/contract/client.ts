import {
  type Client,
  type ClientOptions,
  type ClientStatus,
  createClient,
  type ErrorCategory,
  type Fetch,
  HoldfastError,
  type Key,
  type Operation,
  type Outbox,
  type Plugin,
  type Scheduler,
  type Store,
  type SyncEvent,
  type SyncStatus,
  type Write,
} from 'holdfast'
import type { Observable } from 'rxjs'
import { expectTypeOf } from 'vitest'
import { client, collections } from './app.js'

type Unconfirmed = Exclude<SyncStatus, 'confirmed'>

declare const store: Store
declare const scheduler: Scheduler
declare const operation: Operation
declare const thrown: unknown

const plugin: Plugin = {
  name: 'example',
  fetch:
    (next, { account }) =>
    (input, init) =>
      next(input, { ...init, headers: { 'X-Account': account } }),
  start: (started) => (reason) => (reason === 'logout' ? started.ready() : undefined),
}
export const forAnyClient: Plugin = { name: 'typed', start(_: Client<any>) {} }

const options: ClientOptions<typeof collections> = {
  account: 'user',
  store,
  collections,
  http: { baseUrl: '/api', fetch, credentials: 'include', timeoutMs: 1, concurrency: 1 },
  limits: { responseBytes: 1, responseItems: 1, depth: 1, writeBytes: 1 },
  auth: {
    headers: async (account) => (account ? { Authorization: 'Bearer token' } : undefined),
    refresh: async (account) => account !== '',
    whoami: async () => undefined,
  },
  scheduler,
  plugins: [plugin],
  now: Date.now,
}
expectTypeOf(createClient(options)).toEqualTypeOf<Client<typeof collections>>()

expectTypeOf<Fetch>().toEqualTypeOf<(input: string | URL | Request, init?: RequestInit) => Promise<Response>>()
expectTypeOf(client).toExtend<
  Record<'ready' | 'resumeAuth' | 'logout' | 'close', () => Promise<void>> & {
    outbox: Outbox
    status$: Observable<ClientStatus>
    events$: Observable<SyncEvent>
    fetch: Fetch
  }
>()
expectTypeOf(client.sync({ signal: AbortSignal.timeout(1) })).resolves.toEqualTypeOf<ClientStatus>()
for (const unsent of ['refuse', 'keep', 'discard'] as const) await client.logout({ unsent })
expectTypeOf(
  client.transaction(({ projects, tasks }) => {
    const { key } = projects.create({ name: 'Launch' })
    expectTypeOf(tasks.create({ title: 'Plan', likes: 0, projectId: key })).toEqualTypeOf<{ key: Key }>()
  }),
).resolves.toEqualTypeOf<Write[]>()

expectTypeOf<SyncEvent>().toExtend<{ type: string; at: number }>()
expectTypeOf<Pick<ClientStatus, 'syncing' | 'counts' | 'oldestPendingAt' | 'collections'>>().toEqualTypeOf<{
  syncing: boolean
  counts: Record<Unconfirmed, number>
  oldestPendingAt?: number
  collections: Record<string, { refreshing: boolean; lastSyncedAt?: number; error?: HoldfastError }>
}>()

const { outbox } = client
expectTypeOf(outbox.list()).resolves.toEqualTypeOf<Operation[]>()
expectTypeOf(outbox.watch()).toEqualTypeOf<Observable<Operation[]>>()
await Promise.all([outbox.retry(operation), outbox.retry(operation, { title: 'Plan' }), outbox.discard(operation)])
for (const choice of ['mine', 'theirs', { data: {} }, { adopt: 7 }] as const) await outbox.resolve(operation, choice)

expectTypeOf<ErrorCategory>().toEqualTypeOf<
  'network' | 'timeout' | 'server' | 'rate-limited' | 'intercepted' | 'auth' | 'rejected' | 'conflict' | 'configuration'
>()
expectTypeOf(operation).toMatchObjectType<{
  id: string
  revision: number
  collection: string
  key: Key
  kind: string
  payload: unknown
  status: Unconfirmed
  attempts: number
  createdAt: number
  nextAttemptAt?: number
  blockedBy?: string
  progress?: { sentBytes: number; totalBytes: number }
  error?: {
    category: ErrorCategory
    message: string
    httpStatus?: number
    body?: unknown
    fields?: Record<string, string[]>
  }
  conflict?: {
    reason: 'version' | 'business' | 'deleted' | 'outcome-unknown'
    base?: unknown
    mine?: unknown
    theirs?: unknown
  }
}>()

if (thrown instanceof HoldfastError) {
  expectTypeOf(thrown).toExtend<Error>()
  expectTypeOf(thrown.operationId).toEqualTypeOf<string | undefined>()
  expectTypeOf(thrown.httpStatus).toEqualTypeOf<number | undefined>()
  expectTypeOf(thrown.body).toBeUnknown()
  expectTypeOf(thrown.code).toEqualTypeOf<
    | `invalid-${'config' | 'data' | 'response'}`
    | `storage-${'unavailable' | 'full' | 'corrupt' | 'newer'}`
    | ('not-found' | 'limit-exceeded' | 'request-failed' | 'outcome-unknown')
    | ('unsent-changes' | 'stale-decision' | 'closed')
  >()
}
