import type {
  Collection,
  CollectionOptions,
  ConflictStrategy,
  HoldfastError,
  Json,
  Key,
  LoadState,
  Pager,
  PagerOptions,
  PagerState,
  Params,
  Query,
  Remote,
  Row,
  ServerId,
  SyncStatus,
  Write,
  WriteMode,
  Writer,
} from 'holdfast'
import type { Observable } from 'rxjs'
import { expectTypeOf } from 'vitest'
import { client, type Task } from './app.js'

type Settled = 'confirmed' | 'waiting-auth' | 'conflict' | 'permanent-failure'

expectTypeOf<Key>().toEqualTypeOf<string>()
expectTypeOf<ServerId>().toEqualTypeOf<string | number>()
expectTypeOf<SyncStatus>().toEqualTypeOf<'pending' | Settled>()
expectTypeOf<WriteMode>().toEqualTypeOf<'optimistic' | 'send-only' | 'online-only'>()
expectTypeOf<Extract<ConflictStrategy<Task>, string>>().toEqualTypeOf<
  'manual' | 'server-wins' | 'last-write-wins' | 'merge-fields' | 'replay'
>()
expectTypeOf<CollectionOptions<Task, object>['remote']>().toEqualTypeOf<Remote>()
expectTypeOf<Row<Task>>().toEqualTypeOf<{
  key: Key
  id?: ServerId
  data: Task
  sync: { status: SyncStatus; operationId?: string }
  provisional?: true
  related?: Record<string, unknown>
  files?: Record<string, { name?: string; type?: string; size?: number; onDevice: boolean } | undefined>
}>()
expectTypeOf<Write>().toEqualTypeOf<{
  key: Key
  operationId: string
  outcome(): Promise<Settled | 'discarded'>
  cancel(): Promise<boolean>
}>()

const { tasks } = client.collections
expectTypeOf<Collection<Task>>().toExtend<Writer<Task, object, Task, Promise<Write>>>()
expectTypeOf(tasks.create({ title: 'Plan', likes: 0 }, { id: 7 })).resolves.toEqualTypeOf<Write>()
expectTypeOf(tasks.update('key', { title: 'Act' })).resolves.toEqualTypeOf<Write>()
expectTypeOf(tasks.delete('key')).resolves.toEqualTypeOf<Write>()
expectTypeOf(tasks.run('like', 'key', 2)).resolves.toEqualTypeOf<Write>()
// @ts-expect-error Only the server sets it.
await tasks.update('key', { seq: 1 })
// @ts-expect-error A required field is missing.
await tasks.create({ title: 'Plan' })
// @ts-expect-error The action takes a number.
await tasks.run('like', 'key', 'twice')
// @ts-expect-error There is no such action.
await tasks.run('share', 'key')

const query: Query<Task> = {
  where: { title: 'Plan', likes: { in: [1], ne: 2, gt: 0, gte: 0, lt: 9, lte: 9 } },
  orderBy: { likes: 'desc', title: 'asc' },
  limit: 10,
}
expectTypeOf(tasks.get('key')).resolves.toEqualTypeOf<Row<Task> | undefined>()
expectTypeOf(tasks.get({ id: 7 })).resolves.toEqualTypeOf<Row<Task> | undefined>()
expectTypeOf(tasks.find(query)).resolves.toEqualTypeOf<Row<Task>[]>()
expectTypeOf(tasks.watch()).toEqualTypeOf<Observable<Row<Task>[]>>()
expectTypeOf(tasks.watchRow({ id: 7 })).toEqualTypeOf<Observable<Row<Task> | undefined>>()
// @ts-expect-error A title is not a number.
await tasks.find({ where: { title: 1 } })

const filter: Json = { any: [null, true, 1, 'text'] }
const params: Params = { filter, absent: undefined }
expectTypeOf(tasks.pull({ params, full: true, signal: AbortSignal.timeout(1) })).resolves.toBeVoid()

const { where, orderBy } = query
const list: PagerOptions<Task> = { params, where, orderBy, pendingAt: 'end', pageSize: 9, maxSize: 90, staleAfterMs: 1 }
expectTypeOf(tasks.pager(list)).toEqualTypeOf<Pager<Task>>()
expectTypeOf<Pager<Task>>().toExtend<
  Record<'refresh' | 'append' | 'prepend' | 'retry', () => Promise<void>> & {
    state$: Observable<PagerState<Task>>
    access(index: number): void
    close(): void
  }
>()
expectTypeOf<PagerState<Task>>().toExtend<Record<'refresh' | 'prepend' | 'append', LoadState> & { rows: Row<Task>[] }>()
expectTypeOf<PagerState<Task>['lastSyncedAt']>().toEqualTypeOf<number | undefined>()
expectTypeOf<LoadState>().toEqualTypeOf<
  { status: 'loading' } | { status: 'not-loading'; endReached: boolean } | { status: 'error'; error: HoldfastError }
>()
