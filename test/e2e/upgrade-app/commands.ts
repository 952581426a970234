// This file runs on the released build and on the current one, so it imports only what both have.
import { collection, createClient, type Store } from 'holdfast'
import { etag, rest } from 'holdfast/rest'
import { z } from 'zod'

export interface Setup {
  account: string
  baseUrl: string
  session: { accessToken: string }
  /** How many steps `migrations` has. */
  dataVersion?: number
}

/** What a test can ask of one client, in a page or in a process. */
export function commandsFor({ account, baseUrl, session, dataVersion = 0 }: Setup, store: Store) {
  const report = { leads: false, sent: [] as string[], migrationSteps: [] as number[], watchEnd: 'open' }
  let isOffline = false
  let skippedMs = 0

  const migrations = Array.from({ length: dataVersion }, (_, step) => (task: any) => {
    if (!report.migrationSteps.includes(step)) report.migrationSteps.push(step)
    return task
  })
  const client = createClient({
    account,
    store,
    now: () => Date.now() + skippedMs,
    auth: { headers: () => ({ Authorization: `Bearer ${session.accessToken}` }) },
    http: {
      baseUrl,
      async fetch(input, init) {
        if (isOffline) throw new TypeError('Failed to fetch')
        const request = new Request(input, init)
        if (request.method !== 'GET') report.sent.push(request.method)
        return fetch(request)
      },
    },
    collections: {
      tasks: collection({
        schema: z.object({ title: z.string(), notes: z.string(), done: z.boolean() }),
        remote: rest('/tasks', { idempotency: true, version: etag({ field: 'etag' }) }),
        migrations,
      }),
    },
  })
  const { tasks } = client.collections
  const keyOf = async (title: string) => (await tasks.find({ where: { title } }))[0]!.key

  client.events$.subscribe((event) => {
    if (event.type === 'lead-changed') report.leads = event.leading
  })
  // A sign-out completes a live query, and a newer format fails it.
  tasks.watch().subscribe({
    error: ({ code }) => Object.assign(report, { watchEnd: code }),
    complete: () => Object.assign(report, { watchEnd: 'completed' }),
  })

  return {
    ready: async () => void (await client.ready()),
    close: () => client.close(),
    report: () => report,
    setOffline(value: boolean) {
      isOffline = value
    },
    skipTime(ms: number) {
      skippedMs += ms
    },
    sync: async () => void (await client.sync()),
    add: async (title: string) => void (await tasks.create({ title, notes: '', done: false })),
    rename: async (from: string, title: string) => void (await tasks.update(await keyOf(from), { title })),
    remove: async (title: string, holdMs: number) => void (await tasks.delete(await keyOf(title), { holdMs })),
    titles: async () => (await tasks.find()).map(({ data }) => data.title).sort(),
    unsent: async () => (await client.outbox.list()).map(({ kind }) => kind),
  }
}

export type Commands = ReturnType<typeof commandsFor>
export type Call = [name: keyof Commands, ...args: unknown[]]
export type Reply = { value?: unknown; failure?: { code: string; message: string } }

/** Runs a command. An error is returned as plain data, because its code would not reach the test otherwise. */
export async function run(commands: Commands, [name, ...args]: Call): Promise<Reply> {
  try {
    return { value: await (commands[name] as (...args: unknown[]) => unknown)(...args) }
  } catch (error: any) {
    return { failure: { code: error.code, message: error.message } }
  }
}
