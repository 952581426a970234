import { type AnyClient, type ClientOptions, createClient, type Pager, type PagerState } from 'holdfast'
import { manualScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { firstValueFrom } from 'rxjs'
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { headersFor } from './credentials.js'
import { proxyTo, type Workspace } from './workspace.js'

/** A new client on the workspace's recipe, in this process, that reads only when asked. `options` override its own. */
export async function connect(server: Workspace, options: Partial<ClientOptions<any>> = {}) {
  const proxy = await proxyTo(server)
  const token = await server.tokens?.live()
  const client: AnyClient = createClient({
    account: 'device',
    store: sqlite({ name: crypto.randomUUID(), memory: true }),
    collections: { ...(await import(`../recipes/${server.recipe}.ts`)) },
    http: { baseUrl: proxy.baseUrl },
    auth: { headers: () => headersFor(token) },
    scheduler: manualScheduler(),
    ...options,
  })
  onTestFinished(client.close)
  const { projects, tasks } = client.collections
  return { client, proxy, projects: projects!, tasks: tasks! }
}

export const titlesById = (rows: any[]) => Object.fromEntries(rows.map((row) => [row.id, (row.data ?? row).title]))

const stateOf = (pager: Pager<any>): Promise<PagerState<any>> => firstValueFrom(pager.state$)
const idsOf = (rows: { id?: unknown }[]): unknown[] => rows.map(({ id }) => id)

/** Paging over `count` tasks, which must be more than the server puts in one answer to a pull. */
export function describePaging(createWorkspace: () => Promise<Workspace>, count: number): void {
  describe(`with ${count} tasks`, () => {
    const pageSize = Math.ceil(count / 3.5)
    let server: Workspace

    beforeAll(async () => {
      server = await createWorkspace()
      for (let task = 0; task < count; task++) await server.addTask(`Task ${task}`)
    })

    it("pages to the end in the server's order, past a lost response, and again offline", async () => {
      const { tasks, proxy } = await connect(server)
      const ids = idsOf(await server.tasks())
      const pager = tasks.pager({ pageSize })
      await pager.refresh()
      expect(idsOf((await stateOf(pager)).rows)).toEqual(ids.slice(0, pageSize))

      proxy.loseResponse()
      await pager.append()
      expect(await stateOf(pager)).toMatchObject({ rows: { length: pageSize }, append: { status: 'error' } })
      await pager.retry()
      expect(idsOf((await stateOf(pager)).rows)).toEqual(ids.slice(0, 2 * pageSize))

      // Without links, it takes an empty page to tell the end.
      for (let page = 3; page <= 5; page++) await pager.append()
      expect(idsOf((await stateOf(pager)).rows)).toEqual(ids)
      expect((await stateOf(pager)).append).toEqual({ status: 'not-loading', endReached: true })
      pager.close()

      await proxy.goOffline()
      const offline = tasks.pager({ pageSize })
      await offline.refresh()
      for (let page = 2; page <= 4; page++) await offline.append()
      expect(idsOf((await stateOf(offline)).rows)).toEqual(ids)
      expect((await stateOf(offline)).refresh.status).toBe('error')
    })

    it("pulls every page, and then a colleague's edit, deletion and new task", async () => {
      const { tasks, proxy } = await connect(server)
      const before = await server.tasks()
      await tasks.pull({ full: true })
      expect(before).toHaveLength(count)
      expect(titlesById(await tasks.find())).toEqual(titlesById(before))
      expect(proxy.requests.length).toBeGreaterThan(1)

      await server.editTask(before.at(-1)!.id, { title: 'Renamed' })
      await server.addTask('New')
      await server.deleteTask(before[1]!.id)
      await tasks.pull({ full: true })
      expect(titlesById(await tasks.find())).toEqual(titlesById(await server.tasks()))
    })
  })
}
