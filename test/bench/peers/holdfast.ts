import { type AnyClient, collection, createClient, type Plugin, snapshot } from 'holdfast'
import { rawUpload } from 'holdfast/files'
import { cursorPaging, type RestOptions, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'
import { sqlite } from 'holdfast/sqlite'
import { firstValueFrom } from 'rxjs'
import { check } from '../page/measure.js'
import type { Task } from '../tasks.js'
import type { Trial } from '../workload.js'
import { BATCH_SIZE, type Replica, type SendingOutbox } from './peer.js'

const schema = codec(
  Schema.Struct({ title: Schema.String, project: Schema.String, rank: Schema.Number, done: Schema.Boolean }),
)
const INDEXES: (keyof Task)[][] = [['rank'], ['project', 'rank']]
const BATCH: RestOptions['batch'] = {
  maxSize: BATCH_SIZE,
  request: (requests) => ({ method: 'POST', path: '/batch', body: requests.map(({ body }) => body) }),
  read: (results) => results,
}

const VIDEO = { video: rawUpload({ request: ({ id }) => ({ method: 'PUT', path: `/tasks/${id}/video` }) }) }

interface Choices {
  isIndexed?: boolean
  isBatched?: boolean
  hasVideo?: boolean
  /** Without it, the server chooses the size of a page. */
  sizeParam?: string
  plugins?: Plugin[]
}

/** A client as the README sets one up: every default, and every row checked against a schema. */
export function clientOf(
  { database, api, store }: Trial,
  { isIndexed, isBatched, hasVideo, sizeParam, plugins }: Choices = {},
) {
  const remote = rest('/tasks', {
    ids: 'client',
    idempotency: true,
    paging: cursorPaging({ param: 'from', sizeParam, next: (body) => body.next }),
    unwrap: (body, { kind }) => (kind === 'list' ? body.items : body),
    batch: isBatched ? BATCH : undefined,
  })
  return createClient({
    account: 'bench',
    store: store ?? sqlite({ name: database }),
    collections: {
      tasks: collection({ schema, files: hasVideo ? VIDEO : undefined, remote, indexes: isIndexed ? INDEXES : [] }),
    },
    http: { baseUrl: api.url },
    plugins,
  })
}

/** The operations in the outbox, whatever their status. */
export async function queuedIn(client: AnyClient): Promise<number> {
  const { counts } = await firstValueFrom(client.status$)
  return Object.values(counts).reduce((sum, count) => sum + count)
}

/** Each write is a row and an outbox entry in one commit. */
export async function openOutbox(trial: Trial, isBatched = false): Promise<SendingOutbox> {
  const client = clientOf(trial, { isBatched })
  const { tasks } = client.collections
  await client.ready()
  return {
    write: (task) => tasks.create(task),
    drain: () => client.sync(),
    async queued() {
      const queued = await queuedIn(client)
      const unconfirmed = (await tasks.find()).filter(({ sync }) => sync.status !== 'confirmed')
      check('the number of unconfirmed rows', unconfirmed.length, queued)
      return queued
    },
  }
}

/** The first call waits for the store by itself. */
export async function openReplica(trial: Trial): Promise<Replica> {
  const { tasks } = clientOf(trial, { isIndexed: true }).collections
  return {
    pull: () => tasks.pull(),
    first: async (limit) => (await tasks.find({ orderBy: { rank: 'asc' }, limit })).map(({ data }) => data),
    count: async () => (await tasks.find()).length,
  }
}

/** With the `snapshot` plugin. `first` gives the first result of a live query, which is provisional after a reload. */
export async function openWithSnapshot(trial: Trial) {
  const client = clientOf(trial, { isIndexed: true, plugins: [snapshot({ collections: ['tasks'] })] })
  const { tasks } = client.collections
  return { client, first: (limit: number) => firstValueFrom(tasks.watch({ orderBy: { rank: 'asc' }, limit })) }
}
