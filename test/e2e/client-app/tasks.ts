import { type ClientOptions, collection, createClient, type SyncEvent } from 'holdfast'
import { etag, linkPaging, rest } from 'holdfast/rest'
import { codec } from 'holdfast/schema'
import { Task } from '../../../packages/demo/model.js'

const remotes = {
  example: () => rest('/tasks', { idempotency: true, version: etag({ field: 'etag' }), paging: linkPaging() }),
  'example, with tags in headers only': () => rest('/tasks', { idempotency: true, version: etag() }),
  'json-server': () => rest('/tasks', { ids: 'client' }),
}

export interface Setup {
  baseUrl: string
  account: string
  api?: keyof typeof remotes
  /** The next release of the app, which migrates every title to upper case. */
  isUpgraded?: boolean
}

/** A task app on the whole client, for tests to drive in a page or a process. */
export function tasksApp(
  { baseUrl, account, api = 'example', isUpgraded }: Setup,
  platform: Pick<ClientOptions<unknown>, 'store' | 'auth' | 'scheduler'>,
) {
  const migrations = isUpgraded ? [(task: Omit<Task, 'tags'>) => ({ ...task, title: task.title.toUpperCase() })] : []
  const client = createClient({
    ...platform,
    account,
    http: { baseUrl },
    collections: { tasks: collection({ schema: codec(Task.omit('tags')), remote: remotes[api](), migrations }) },
  })
  const { tasks } = client.collections
  const keyOf = async (title: string) => (await tasks.find({ where: { title } }))[0]!.key

  const app = {
    client,
    leads: false,
    terms: 0,
    /** The states that operations have passed through in this tab. */
    states: new Set<string>(),
    /** What a live query shows, or the code of its error, or 'completed'. */
    shown: [] as string[] | string,
    watch() {
      tasks.watch().subscribe({
        next: (rows) => Object.assign(app, { shown: rows.map(({ data }) => data.title).sort() }),
        error: ({ code }) => Object.assign(app, { shown: code }),
        complete: () => Object.assign(app, { shown: 'completed' }),
      })
    },
    add: async (...titles: string[]) =>
      void (await Promise.all(titles.map((title) => tasks.create({ title, notes: '', done: false })))),
    edit: async (title: string, change: Partial<Task>) => void (await tasks.update(await keyOf(title), change)),
    remove: async (title: string) => void (await tasks.delete(await keyOf(title))),
    titles: async () => (await tasks.find()).map(({ data }) => data.title).sort(),
    unsent: async () => (await client.outbox.list()).map(({ status }) => status),
    /** Adds tasks one after another, and logs each once its write has resolved, until the returned function is called. */
    keepWriting(prefix: string, pauseMs = 0) {
      let isWriting = true
      const writing = (async () => {
        for (let n = 0; isWriting; n++) {
          await app.add(`${prefix}${n}`)
          console.log(`resolved ${prefix}${n}`)
          if (pauseMs) await new Promise((resolve) => setTimeout(resolve, pauseMs))
        }
      })()
      return () => {
        isWriting = false
        return writing
      }
    },
  }

  client.events$.subscribe((event: SyncEvent) => {
    if (event.type === 'operation-changed') app.states.add(Object(event.state).pending ?? event.state)
    if (event.type !== 'lead-changed') return
    app.leads = event.leading
    if (event.leading) app.terms++
  })
  return app
}

export type TasksApp = ReturnType<typeof tasksApp>
