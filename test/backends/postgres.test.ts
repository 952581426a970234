import { setTimeout as sleep } from 'node:timers/promises'
import { postgresStore } from 'holdfast/server'
import pg from 'pg'
import { beforeAll, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import {
  clientFor,
  expectWritesToWork,
  headerArguments,
  reportOn,
  writing,
} from '../../packages/cli/probe/probe.suite.js'
import { apiSuite } from '../../packages/demo/api/api.suite.js'
import { caller, signIn, task } from '../../packages/demo/api/caller.suite.js'
import { idempotencySuite } from '../../packages/server/idempotency.suite.js'
import { startApiProcess } from './support/api-process.js'
import { startPostgres } from './support/postgres.js'

const KEYS = 1000
const COPIES = 5
const ACCOUNTS = 8

let postgres

beforeAll(async () => {
  postgres = await startPostgres()
  return postgres.stop
})

function connect(connectionString) {
  const pool = new pg.Pool({ connectionString })
  onTestFinished(() => pool.end())
  return pool
}

/** Two instances that start at the same moment on an empty database. */
async function startTwoServers() {
  const database = await postgres.createDatabase()
  const start = async () => {
    const server = await startApiProcess(database)
    onTestFinished(server.kill)
    return server
  }
  const [victim, survivor] = await Promise.all([start(), start()])
  return { victim, survivor, db: connect(database) }
}

const create = (server, headers, key) =>
  caller(server.url, headers)('POST /tasks', task(key), { 'Idempotency-Key': key })

/** Retries as a client does while another attempt holds the key. */
async function createWhenFree(server, headers, key) {
  for (;;) {
    const response = await create(server, headers, key)
    if (response.status !== 409) return response
    await sleep(20)
  }
}

idempotencySuite('PostgreSQL', async () => postgresStore(connect(await postgres.createDatabase())))
apiSuite('PostgreSQL', () => postgres.createDatabase())

it('has exactly 1,000 effects for 1,000 keys, each sent five times at once while a server is killed', async () => {
  const { victim, survivor, db } = await startTwoServers()
  const answers = new Map()
  let next = 0
  let failedOver = 0

  async function sendCopy(copy, headers, key) {
    if (copy % 2 === 1) return createWhenFree(survivor, headers, key)
    return createWhenFree(victim, headers, key).catch(() => {
      failedOver++
      return createWhenFree(survivor, headers, key)
    })
  }

  async function sendAs(account) {
    const { headers } = await signIn(survivor.url, account)
    while (next < KEYS) {
      const key = `key-${next++}`
      const copies = Array.from({ length: COPIES }, (_, copy) => sendCopy(copy, headers, key))
      // The other accounts' requests are at every stage of their work just now.
      const killed = next === KEYS / 2 ? victim.kill() : undefined
      answers.set(key, await Promise.all(copies))
      await killed
    }
  }
  await Promise.all(Array.from({ length: ACCOUNTS }, (_, index) => sendAs(`account-${index}`)))

  const { rows } = await db.query('SELECT id, title FROM tasks')
  expect([rows.length, new Set(rows.map(({ title }) => title)).size]).toEqual([KEYS, KEYS])
  for (const { id, title } of rows) {
    expect(answers.get(title).map(({ status, body }) => [status, body.id])).toEqual(Array(COPIES).fill([201, id]))
  }
  expect(failedOver).toBeGreaterThan(0)
})

it('frees the key and undoes the effect when a server dies between writing the two', async () => {
  const { victim, survivor, db } = await startTwoServers()
  const { headers } = await signIn(survivor.url, 'shop')
  // A server's first write also sweeps expired keys, which the lock below would hold up.
  for (const server of [victim, survivor]) await create(server, headers, 'first')

  // Reading the keys still works under this lock, so the victim stops only after it has written its task.
  const blocker = await db.connect()
  onTestFinished(() => blocker.release())
  await blocker.query('BEGIN; LOCK holdfast_keys IN SHARE MODE')
  const cut = expect(create(victim, headers, 'second')).rejects.toThrow('fetch failed')
  const waiting = "SELECT 1 FROM pg_locks WHERE relation = 'holdfast_keys'::regclass AND NOT granted"
  await expect.poll(async () => (await db.query(waiting)).rowCount, { timeout: 60_000 }).toBe(1)
  expect((await create(survivor, headers, 'second')).body.code).toBe('idempotency-key-in-use')

  await victim.kill()
  await cut
  await blocker.query('COMMIT')
  const retried = await createWhenFree(survivor, headers, 'second')
  expect([retried.status, retried.headers['idempotent-replayed']]).toEqual([201, undefined])
  expect((await db.query("SELECT id FROM tasks WHERE title = 'second'")).rows).toEqual([{ id: retried.body.id }])
})

it('is found by the probe to keep every promise', async () => {
  const server = await startApiProcess(await postgres.createDatabase())
  onTestFinished(server.kill)
  const call = await signIn(server.url, 'shop')
  for (const title of ['One', 'Three', 'Two']) await create(server, call.headers, title)
  const onServer = async () => (await call('GET /tasks')).body
  const before = await onServer()

  const sample = writing({ ...task(), notes: 'Kept' })
  const run = await reportOn(`${server.url}/tasks`, ...headerArguments(call.headers), ...sample)
  expect(run.stdout.match(/^ {2}holds {2}/gm)).toHaveLength(7)
  expect(run.code).toContain("idempotency: true,\n  version: etag({ field: 'etag' }),\n  paging: linkPaging(")
  expect(await onServer()).toEqual(before)

  const device = clientFor(run, call.headers, z.object({ title: z.string(), notes: z.string(), done: z.boolean() }))
  await device.tasks.pull()
  expect(await device.titles()).toEqual(before.map(({ title }) => title).sort())
  await expectWritesToWork(device, onServer, { notes: 'Kept', done: false })
})
