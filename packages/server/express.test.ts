import { once } from 'node:events'
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import express from 'express'
import { expect, it, onTestFinished, vi } from 'vitest'

/** Runs the manual's own code block, so that the recipe cannot drift from its test. */
async function serveRecipe() {
  const manual = await readFile('docs/server.md', 'utf8')
  await mkdir('.cache', { recursive: true })
  const directory = await mkdtemp(resolve('.cache/express-'))
  onTestFinished(() => rm(directory, { recursive: true }))
  await writeFile(`${directory}/recipe.ts`, /## Express.*?```ts\n(.*?)```/s.exec(manual)![1]!)
  vi.stubEnv('DATABASE_FILE', ':memory:')
  const { orders } = await import(`${directory}/recipe.ts`)
  const signIn = (_, response, next) => {
    response.locals.account = 'shop'
    next()
  }
  const server = express().use(signIn, orders).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  return `http://127.0.0.1:${(server.address() as any).port}`
}

it('deduplicates an Express route', async () => {
  const url = await serveRecipe()
  const order = async (key, item) => {
    const headers = { 'Idempotency-Key': key, 'Content-Type': 'application/json' }
    const response = await fetch(`${url}/orders`, { method: 'POST', headers, body: JSON.stringify({ item }) })
    return [response.status, response.headers.get('Idempotent-Replayed'), await response.json()]
  }
  expect(await order('a', 'tea')).toEqual([201, null, { id: 1, item: 'tea' }])
  expect(await order('a', 'tea')).toEqual([201, 'true', { id: 1, item: 'tea' }])
  expect(await order('a', 'coffee')).toMatchObject([422, null, { code: 'idempotency-key-reused' }])
  expect(await order('b', 7)).toMatchObject([422, null, { code: 'invalid-order' }])
  expect(await order('c', 'coffee')).toEqual([201, null, { id: 2, item: 'coffee' }])
})
