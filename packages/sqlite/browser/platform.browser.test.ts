import { expect, it, onTestFinished } from 'vitest'
import { sqlite } from '../index.js'

it('commits through a synced write-ahead log', async () => {
  const store = sqlite({ name: 'settings' })
  onTestFinished(() => store.erase('ada'))
  const connection = await store.open('ada')
  const rows = await connection.read(['journal_mode', 'synchronous'].map((name) => ({ sql: `PRAGMA ${name}` })))
  expect(rows.flat()).toEqual([{ journal_mode: 'wal' }, { synchronous: 2 }])
})

it.each([false, true])('exports an open database, and none that does not exist (memory: %s)', async (memory) => {
  const store = sqlite({ name: 'export', memory })
  onTestFinished(() => store.erase('ada'))
  const connection = await store.open('ada')
  await connection.commit([{ sql: "CREATE TABLE notes AS SELECT 'last ' || 'words' AS body" }])
  expect(new TextDecoder().decode(await store.export('ada'))).toMatch(/^SQLite format 3.*last words/s)
  await expect(store.export('bob')).rejects.toMatchObject({ code: 'not-found' })
})
