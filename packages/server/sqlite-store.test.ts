import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { idempotency, sqliteStore } from 'holdfast/server'
import { expect, it, onTestFinished } from 'vitest'
import { idempotencySuite, post } from './idempotency.suite.js'

idempotencySuite('SQLite', () => sqliteStore(':memory:'))

it('still replays after a restart', async () => {
  const directory = await mkdtemp(join(tmpdir(), 'holdfast-server-'))
  onTestFinished(() => rm(directory, { recursive: true }))
  const answers: string[] = []
  for (const text of ['before', 'after']) {
    const store = await sqliteStore(join(directory, 'api.db'))
    answers.push(await (await idempotency({ store })(post('k'), 'shop', () => new Response(text))).text())
    await store.close()
  }
  expect(answers).toEqual(['before', 'before'])
})

it('refuses a transaction inside a transaction instead of hanging', async () => {
  const store = await sqliteStore(':memory:')
  const nested = store.transaction(() => store.transaction(async () => {}))
  await expect(nested).rejects.toMatchObject({ code: 'invalid-config' })
  expect(await store.transaction((tx) => tx.query('SELECT 1 AS one'))).toEqual([{ one: 1 }])
})

it('commits nothing after SQLite has rolled back by itself', async () => {
  const store = await sqliteStore(':memory:')
  await store.transaction((tx) => tx.query('CREATE TABLE seats (id INTEGER UNIQUE ON CONFLICT ROLLBACK)'))
  const carriesOn = store.transaction(async (tx) => {
    await tx.query('INSERT INTO seats VALUES (1), (1)').catch(() => {})
    await tx.query('INSERT INTO seats VALUES (2)')
  })
  await expect(carriesOn).rejects.toMatchObject({ code: 'transaction-ended' })
  expect(await store.transaction((tx) => tx.query('SELECT id FROM seats'))).toEqual([])
})

it('binds booleans, bigints, bytes and null', async () => {
  const store = await sqliteStore(':memory:')
  const sql = 'SELECT $1 AS a, $2 AS b, hex($3) AS c, $4 AS d'
  const rows = await store.transaction((tx) => tx.query(sql, [true, 7n, Uint8Array.of(0, 255), null]))
  expect(rows).toEqual([{ a: 1, b: 7, c: '00FF', d: null }])
})

it.each([undefined, {}, new Date(0), 'cut\0short'])('names the parameter that cannot hold %j', async (value) => {
  const store = await sqliteStore(':memory:')
  const query = store.transaction((tx) => tx.query('SELECT $1, $2', [1, value]))
  await expect(query).rejects.toMatchObject({ code: 'invalid-parameter', message: expect.stringContaining('$2') })
})
