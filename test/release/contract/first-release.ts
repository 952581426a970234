// Ways to use the types that compiled before collections knew their references. They must keep compiling.
import {
  type Client,
  type Collection,
  type CollectionOptions,
  collection,
  createClient,
  type PagerOptions,
  type Query,
  type Remote,
  type Row,
  type Store,
} from 'holdfast'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'
import { client, collections, type Task } from './app.js'

declare const remote: Remote
declare const store: Store
const options = { account: 'user', store, http: { baseUrl: '/api' } }
const { tasks, projects } = client.collections

export const plain: Collection<{ name: string }> = projects
export const withFewerActions: Collection<Task, object, Omit<Task, 'seq'>> = tasks
export const ofAnything: Collection<any, any, any>[] = [tasks, projects]
export const ofUnknown: Collection<unknown> = projects
export const ofSomeFields: Pick<Collection<{ title: string }>, 'find' | 'watch'> = tasks
export const fake: typeof projects = plain
export const anyClient: Client<any> = client
export const narrower: Client<Pick<typeof collections, 'tasks'>> = client
export const annotated: CollectionOptions<Task, object, 'seq'> = collections.tasks

const wider = createClient({ ...options, collections: { ...collections, more: collections.projects } })
export const fromWider: Client<typeof collections> = wider

type Declared = { tasks: CollectionOptions<Task, object, 'seq'>; projects: CollectionOptions<{ name: string }, object> }
export const declared: Client<Declared> = createClient({ ...options, collections })

function firstWith<T, A, E, F extends keyof T>(from: Collection<T, A, E>, where: Partial<T>, _field?: F) {
  const query: Query<T> = { where, limit: 1 }
  const list: PagerOptions<T> = { where: query.where, orderBy: query.orderBy }
  from.pager(list)
  from.watch({ ...query, limit: 2 })
  return from.find(query)
}
expectTypeOf(firstWith(tasks, { title: 'Plan' })).resolves.toEqualTypeOf<Row<Task>[]>()

declare function actionOf<T, A, E>(from: Collection<T, A, E>): keyof A
expectTypeOf(actionOf(tasks)).toEqualTypeOf<'like'>()

type DataIn<C> = C extends Collection<infer T, any, any> ? T : never
expectTypeOf<DataIn<typeof tasks>>().toEqualTypeOf<Task>()
expectTypeOf<Awaited<ReturnType<typeof tasks.find>>>().toEqualTypeOf<Row<Task>[]>()

const passedOn = (query: Parameters<typeof tasks.find>[0]): Promise<Row<Task>[]> => tasks.find(query)
await passedOn({ where: { likes: { gt: 1 } } })
const { watch } = tasks
tasks.watch = (query) => watch(query)
tasks.find = async (): Promise<Row<Task>[]> => []
plain.find = async (_query?: Query<{ name: string }>): Promise<Row<{ name: string }>[]> => []

const built: Query<Task> = { where: {} }
if (built.where) built.where.likes = { gt: 1 }

export const byName = (name: keyof typeof collections) => client.collections[name].find({ limit: 1 })
export const all = () => Object.values(client.collections).map((each) => each.watch())

export function open<T>(schema: z.ZodType<T>, where: Query<T>['where']): Promise<Row<T>[]> {
  const items = collection({ schema, remote })
  return createClient({ ...options, collections: { items } }).collections.items.find({ where })
}

const Child = z.object({ parentId: z.string() })
declare const target: string
collection<z.infer<typeof Child>>({ schema: Child, remote, refs: { parentId: 'parents' } })
collection({ schema: Child, remote, refs: { parentId: target } })
