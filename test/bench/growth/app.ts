import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { collection, createClient } from 'holdfast'
import { cursorPaging, rest } from 'holdfast/rest'
import { manualScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { z } from 'zod'

const PAGE_SIZE = 100

const Task = z.object({
  title: z.string(),
  rank: z.number(),
  likes: z.number().default(0),
  notes: z.unknown().optional(),
  parent: z.string().optional(),
})
type Task = z.infer<typeof Task>

/** The least that answers like an API, so that its own cost hides nothing of the client's. */
class Api {
  rows: Task[] = []
  /** While it is set, every write gets a 500. */
  isFailing = false
  /** Replaces the body of the list. */
  listText: string | undefined
  writes = 0

  readonly fetch = async (input: unknown, init: RequestInit = {}): Promise<Response> => {
    // A real answer comes in a later task.
    await nextTurn()
    const { pathname, searchParams } = new URL(String(input))
    const [, , id, action] = pathname.split('/')
    if (init.method === 'GET') return id ? this.#row(Number(id)) : this.#list(Number(searchParams.get('from')))
    if (this.isFailing) return Response.json({}, { status: 500 })
    this.writes++
    if (!action) return this.#row(this.rows.push(JSON.parse(String(init.body))) - 1)
    this.rows[Number(id)]!.likes++
    return this.#row(Number(id))
  }

  #row(id: number): Response {
    return Response.json({ id, ...this.rows[id] })
  }

  #list(from: number): Response {
    const items = this.rows.slice(from, from + PAGE_SIZE).map((row, index) => ({ id: from + index, ...row }))
    const next = from + PAGE_SIZE < this.rows.length ? String(from + PAGE_SIZE) : null
    return new Response(this.listText ?? JSON.stringify({ items, next }), {
      headers: { 'content-type': 'application/json' },
    })
  }
}

/** A client on a new database file, and its API. */
export async function openApp() {
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-growth-'))
  const api = new Api()
  const remote = rest('/tasks', {
    idempotency: true,
    unlisted: 'remove',
    paging: cursorPaging({ param: 'from', next: (body) => body.next }),
    unwrap: (body, { kind }) => (kind === 'list' ? body.items : body),
  })
  const like = {
    apply: (task: Task) => ({ ...task, likes: task.likes + 1 }),
    request: ({ id }: { id: unknown }) => ({ method: 'POST', path: `/tasks/${id}/like` }),
  }
  const client = createClient({
    account: 'bench',
    store: sqlite({ name: 'growth', directory }),
    scheduler: manualScheduler(),
    http: { baseUrl: 'https://api.test', fetch: api.fetch },
    collections: {
      tasks: collection({ schema: Task, remote, refs: { parent: 'tasks' }, actions: { like }, indexes: [['rank']] }),
    },
  })
  await client.ready()
  return {
    api,
    client,
    tasks: client.collections.tasks,
    /** The size of the database and its log. */
    megabytesOnDisk: () =>
      readdirSync(directory, { recursive: true, encoding: 'utf8' }).reduce(
        (sum, name) => sum + statSync(join(directory, name)).size / 1e6,
        0,
      ),
    async close() {
      await client.close()
      rmSync(directory, { recursive: true })
    },
  }
}

export type App = Awaited<ReturnType<typeof openApp>>

/** How much this process has written to files so far. It reads /proc, so it needs Linux. */
export function megabytesWritten(): number {
  return Number(/^wchar: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))?.[1]) / 1e6
}
