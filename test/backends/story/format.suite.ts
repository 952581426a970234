import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type CollectionOptions, createClient } from 'holdfast'
import { manualScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { firstValueFrom } from 'rxjs'
import { expect, it, onTestFinished } from 'vitest'
import { probe, writing } from '../../../packages/cli/probe/probe.suite.js'
import { startFaultProxy } from '../../support/fault-proxy.js'
import { TaskTable, TITLE_REQUIRED } from '../support/task-table.js'

/** A recipe for an API that is not JSON over REST, and the server that it is written for. */
export interface Format {
  tasks: CollectionOptions<{ title: string; body: string }, Record<never, never>>
  api(table: TaskTable): RequestListener
}

/** Starts the server with `count` tasks, and a client with no plugin that reads and sends only when asked. */
export async function connect({ tasks, api }: Format, count = 0) {
  const table = new TaskTable()
  for (let task = 1; task <= count; task++) table.add({ title: `Task ${task}` })
  const server = createServer(api(table)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const proxy = await startFaultProxy(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)
  onTestFinished(proxy.stop)

  const errors: unknown[] = []
  const client = createClient({
    account: 'device',
    store: sqlite({ name: crypto.randomUUID(), memory: true }),
    collections: { tasks },
    http: { baseUrl: proxy.url },
    scheduler: manualScheduler(),
    onError: (error) => void errors.push(error),
  })
  onTestFinished(async () => {
    await client.close()
    expect(errors).toEqual([])
  })
  return {
    table,
    proxy,
    client,
    tasks: client.collections.tasks,
    outbox: () => firstValueFrom(client.outbox.watch()),
    stored: async () =>
      (await client.collections.tasks.find())
        .map(({ id, data }) => ({ id, ...data }))
        .sort((a, b) => Number(a.id) - Number(b.id)),
  }
}

/** What every such recipe must be able to do. */
export function describeFormat(format: Format): void {
  it.for([0, 1, 200, 201])('pulls a list of %i tasks', async (count) => {
    const { table, tasks, stored } = await connect(format, count)
    await tasks.pull()
    expect(await stored()).toEqual(table.list())
  })

  it('pages to the end of the list', async () => {
    const { tasks } = await connect(format, 5)
    const pager = tasks.pager({ pageSize: 2 })
    const ids = async () => (await firstValueFrom(pager.state$)).rows.map(({ id }) => id)
    await pager.refresh()
    expect(await ids()).toEqual(['1', '2'])
    await pager.append()
    await pager.append()
    expect(await ids()).toEqual(['1', '2', '3', '4', '5'])
    expect((await firstValueFrom(pager.state$)).append).toEqual({ status: 'not-loading', endReached: true })
  })

  it('reads one row', async () => {
    const { table, tasks, stored } = await connect(format, 3)
    expect(await tasks.pullRow({ id: '2' })).toMatchObject({ id: '2', data: { title: 'Task 2' } })
    expect(await stored()).toEqual([table.get('2')])
  })

  it('creates, updates and deletes a row, and keeps its text exactly', async () => {
    const { table, client, tasks, stored, outbox } = await connect(format)
    const body = ' <b>"Tea" & café</b> &amp; '
    const { key } = await tasks.create({ title: '007', body })
    await client.sync()
    expect(table.list()).toEqual([{ id: '1', title: '007', body }])
    expect(await stored()).toEqual(table.list())

    await tasks.update(key, { title: 'Renamed' })
    await client.sync()
    expect(table.list()).toEqual([{ id: '1', title: 'Renamed', body }])
    expect(await stored()).toEqual(table.list())

    await tasks.delete(key)
    await client.sync()
    expect([table.list(), await stored(), await outbox()]).toEqual([[], [], []])
  })

  it("gives the server's message for a rejected create or update", async () => {
    const { table, client, tasks, outbox } = await connect(format, 1)
    await tasks.update((await tasks.pullRow({ id: '1' }))!.key, { title: '' })
    await tasks.create({ title: '', body: '' })
    await client.sync()
    const rejected = { status: 'permanent-failure', error: { category: 'rejected', message: TITLE_REQUIRED } }
    expect(await outbox()).toMatchObject([rejected, rejected])
    expect(table.list()).toMatchObject([{ title: 'Task 1' }])
  })

  it('learns that a row is gone from a read, a pull, an update or a delete', async () => {
    const { table, client, tasks, stored, outbox } = await connect(format, 5)
    await tasks.pull()
    const rows = await tasks.find()
    const keyOf = (id: string) => rows.find((row) => row.id === id)!.key
    for (const id of ['1', '2', '3', '4']) table.remove(id)

    expect(await tasks.pullRow(keyOf('1'))).toBeUndefined()
    expect(await tasks.get(keyOf('1'))).toBeUndefined()
    await tasks.update(keyOf('2'), { title: 'Too late' })
    await tasks.delete(keyOf('3'))
    await client.sync()
    expect(await outbox()).toMatchObject([{ kind: 'update', status: 'conflict', conflict: { reason: 'deleted' } }])
    await tasks.pull()
    expect((await stored()).map(({ title }) => title)).toEqual(['Too late', 'Task 5'])
  })

  it('asks the user about a create whose response is lost, and does not send it again', async () => {
    const { table, proxy, client, tasks, outbox } = await connect(format)
    proxy.loseResponse(({ body }) => body.includes('Only once'))
    await tasks.create({ title: 'Only once', body: '' })
    await client.sync()
    await client.sync()
    expect(await outbox()).toMatchObject([{ status: 'conflict', conflict: { reason: 'outcome-unknown' } }])
    expect(table.list()).toMatchObject([{ title: 'Only once' }])
  })

  it('sends the writes that were made offline, once each', async () => {
    const { table, proxy, client, tasks, stored, outbox } = await connect(format, 1)
    const existing = (await tasks.pullRow({ id: '1' }))!
    await proxy.goOffline()
    await expect(tasks.pull()).rejects.toThrow('could not be reached')
    await tasks.create({ title: 'Written offline', body: '' })
    await tasks.update(existing.key, { body: 'Edited offline' })
    await client.sync()
    expect(await outbox()).toMatchObject([{ status: 'pending' }, { status: 'pending' }])

    await proxy.goOnline()
    await client.sync()
    expect(table.list()).toEqual([
      { id: '1', title: 'Task 1', body: 'Edited offline' },
      { id: '2', title: 'Written offline', body: '' },
    ])
    expect([await stored(), await outbox()]).toEqual([table.list(), []])
  })
}

/** The probe reads only JSON lists, so it must say so and write nothing. */
export function itIsRefusedByTheProbe(format: Format, path: string, error: string): void {
  it('is refused by the probe, which points to the recipes', async () => {
    const { proxy } = await connect(format, 1)
    const { exitCode, stderr } = await probe(proxy.url + path, ...writing())
    expect(stderr).toContain(error)
    expect(stderr).toContain('The recipes in the docs connect XML and GraphQL')
    expect([exitCode, proxy.requests.map(({ method }) => method)]).toEqual([1, ['GET']])
  })
}
