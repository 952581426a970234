import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { apiSuite } from './api.suite.js'
import { caller, signIn, task } from './caller.suite.js'
import { startApi } from './index.js'

apiSuite('SQLite', () => ':memory:')

it('keeps tasks and sessions across a restart', async () => {
  const directory = await mkdtemp(join(tmpdir(), 'holdfast-api-'))
  onTestFinished(() => rm(directory, { recursive: true }))
  const database = join(directory, 'api.db')
  const before = await startApi({ database })
  const home = await signIn(before.url, 'home')
  const { body } = await home('POST /tasks', task())
  await before.close()

  const after = await startApi({ database })
  onTestFinished(after.close)
  expect((await caller(after.url, home.headers)('GET /tasks')).body).toEqual([body])
})

it('shares its origin with an app', async () => {
  const api = await startApi({ database: ':memory:', fallback: (_, response) => response.end('the app') })
  onTestFinished(api.close)
  expect(await (await fetch(`${api.origin}/apiary`)).text()).toBe('the app')
  expect((await fetch(`${api.url}/tasks`)).status).toBe(401)
})

it('rejects when its port is taken', async () => {
  const api = await startApi({ database: ':memory:' })
  onTestFinished(api.close)
  const second = startApi({ database: ':memory:', port: Number(new URL(api.url).port) })
  await expect(second).rejects.toMatchObject({ code: 'EADDRINUSE' })
})
