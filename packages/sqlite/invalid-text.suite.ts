import type { Connection } from 'holdfast'
import { expect, it, onTestFinished } from 'vitest'
import { sqlite } from './index.js'

/** SQLite stores the escape of a lone surrogate as three bytes that are not UTF-8. Each comes back as U+FFFD. */
const REPLACED = 'a\ufffd\ufffd\ufffd'

async function openNotes(): Promise<Connection> {
  const connection = await sqlite({ name: 'text', memory: true }).open('ada')
  onTestFinished(connection.close)
  await connection.commit([
    { sql: 'CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)' },
    { sql: 'INSERT INTO notes SELECT key, value FROM json_each(?)', params: [JSON.stringify(['a\ud800', 'b'])] },
  ])
  return connection
}

/** libsql and sqlite-wasm must return the same results for text that is not valid UTF-8. */
export function invalidTextSuite(): void {
  it.each([
    ['a column', 'SELECT body FROM notes ORDER BY id DESC', [{ body: 'b' }, { body: REPLACED }]],
    ['every column', '/* A comment. */ SELECT * FROM notes LIMIT 1; ', [{ id: 0, body: REPLACED }]],
    ['a JSON result', 'SELECT json_group_array(body) AS "a ""b""" FROM notes', [{ 'a "b"': `["${REPLACED}","b"]` }]],
    ['a field of JSON', `WITH q(j) AS (SELECT '["a\\ud800"]') SELECT j ->> 0 AS v FROM q -- End.`, [{ v: REPLACED }]],
    ['damaged text', "SELECT CAST(x'61ff' AS TEXT) AS v", [{ v: 'a\ufffd' }]],
    ['a changed row', 'UPDATE notes SET id = 7 WHERE id = 0 RETURNING body, id', [{ body: REPLACED, id: 7 }]],
    ['a deleted row', 'DELETE FROM notes WHERE id = 0 RETURNING *', [{ id: 0, body: REPLACED }]],
  ])('replaces the bytes that are not UTF-8 in %s', async (_, sql, rows) => {
    expect(await (await openNotes()).commit([{ sql }])).toEqual([rows])
  })

  it('rejects with an error that quotes such text', async () => {
    const failed = (await openNotes()).read([{ sql: "SELECT json_extract('{}', body) FROM notes" }])
    await expect(failed).rejects.toThrow(REPLACED)
  })

  it('returns a column that was added since the same query last ran', async () => {
    const connection = await openNotes()
    const query = { sql: 'SELECT * FROM notes WHERE id = 1' }
    await connection.read([query])
    await connection.commit([{ sql: 'ALTER TABLE notes ADD COLUMN done' }])
    expect(await connection.read([query])).toEqual([[{ id: 1, body: 'b', done: null }]])
  })
}
