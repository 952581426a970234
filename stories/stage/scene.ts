import { type ConflictStrategy, collection, createClient, type Fetch, type Row } from 'holdfast'
import { httpCache } from 'holdfast/http-cache'
import { manualScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { type FakeServerOptions, fakeServer, virtualClock } from 'holdfast/testing'
import { BehaviorSubject, Subject } from 'rxjs'
import { z } from 'zod'

const Task = z.object({
  title: z.string(),
  note: z.string().optional(),
  likes: z.number().optional(),
  projectId: z.string().optional(),
})

export type Task = z.infer<typeof Task>

/** How one scene differs from the next. */
export interface Setting {
  server?: FakeServerOptions
  /** The tasks that the server starts with. */
  seed?: Task[]
  conflict?: ConflictStrategy<Task>
  /** Whether an expired token can be renewed without the user. Default true. */
  canRefresh?: boolean
}

/** A real client on SQLite, and a server in the page. Nothing is sent, and no time passes, until a step says so. */
export function createScene({ seed = [], conflict, canRefresh = true, ...setting }: Setting = {}) {
  const clock = virtualClock()
  const like = (task: { likes?: number; [field: string]: unknown }) => ({ likes: (task.likes ?? 0) + 1 })
  const server = fakeServer({ clock, changes: false, tokens: true, actions: { like }, ...setting.server })
  for (const task of seed) server.collection('tasks').create(task)

  /** Every request, with what the client heard of it. */
  const traffic: string[] = []
  const traffic$ = new Subject<void>()
  const fetch: Fetch = async (input, init) => {
    const method = init?.method ?? (input instanceof Request ? input.method : 'GET')
    const { pathname } = new URL(input instanceof Request ? input.url : input)
    let result: string | number = 'no answer'
    try {
      const response = await server.fetch(input, init)
      result = response.status
      return response
    } finally {
      traffic.push(`${method} ${pathname} → ${result}`)
      traffic$.next()
    }
  }

  const tasks = collection({
    schema: Task,
    remote: server.remote('tasks'),
    refs: { projectId: 'projects' },
    conflict,
    actions: {
      like: {
        conditional: true,
        apply: (task) => ({ ...task, ...like(task) }),
        request: ({ id }) => ({ method: 'POST', path: `/tasks/${id}/like` }),
      },
    },
  })
  const cache = httpCache({ maxBytes: 1_000_000 })
  const client = createClient({
    account: 'demo',
    store: sqlite({ name: 'stories', memory: true }),
    http: { ...server.http, fetch },
    auth: { ...server.auth, refresh: async (account) => canRefresh && server.auth.refresh(account) },
    now: clock.now,
    scheduler: manualScheduler(),
    plugins: [cache],
    collections: {
      projects: collection({ schema: z.object({ title: z.string() }), remote: server.remote('projects') }),
      messages: collection({
        schema: z.object({ title: z.string(), room: z.string() }),
        remote: server.remote('messages'),
        sendInOrder: 'room',
      }),
      tasks,
    },
  })
  /** The Row that an open form was filled from. */
  const form$ = new BehaviorSubject<Row<Task> | undefined>(undefined)
  return { client, ...client.collections, server, clock, cache, traffic, traffic$, form$ }
}

export type Scene = ReturnType<typeof createScene>
export type SceneClient = Scene['client']
