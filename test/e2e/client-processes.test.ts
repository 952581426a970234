import { fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeEach, expect, it } from 'vitest'
import { type Backend, isWrite, startBackend } from './client-app/backend.js'
import { numbered } from './client-app/harness.js'

let backend: Backend
let directory: string
let kills: (() => Promise<unknown>)[]

beforeEach(async () => {
  backend = await startBackend()
  directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
  kills = []
  return async () => {
    await Promise.all([backend.stop(), ...kills.map((kill) => kill())])
    rmSync(directory, { recursive: true })
  }
})

async function startProcess() {
  const setup = JSON.stringify({ ...(await backend.setup()), directory })
  const child = fork(new URL('./client-app/process.ts', import.meta.url), [setup], { execArgv: ['--import', 'tsx'] })
  const exited = once(child, 'exit')
  const kill = (): Promise<unknown> => {
    child.kill('SIGKILL')
    return exited
  }
  kills.push(kill)
  await once(child, 'message')
  return {
    kill,
    /** Resolves to how many operations are left. */
    async addAndSync(...titles: string[]): Promise<number> {
      child.send(titles)
      return (await once(child, 'message'))[0]
    },
  }
}

const keys = () => backend.writes().map(({ headers }) => headers['idempotency-key'])

it('sends each operation once when two processes write and sync on one file', async () => {
  const [first, second] = await Promise.all([startProcess(), startProcess()])
  const [some, others] = [numbered('first', 40), numbered('second', 40)]
  // While this one is unanswered, a second sender would have every chance to take it too.
  const { reached, release } = backend.proxy.holdResponse(isWrite)
  const synced = Promise.all([first.addAndSync(...some), second.addAndSync(...others)])
  await reached
  await expect.poll(backend.titles, { timeout: 90_000 }).toEqual([...some, ...others])
  release()
  expect([await synced, keys().length, new Set(keys()).size]).toEqual([[0, 0], 80, 80])
})

it('has one effect when a process is killed after the server has committed', async () => {
  const doomed = await startProcess()
  const { reached } = backend.proxy.holdResponse(isWrite)
  void doomed.addAndSync('once')
  await reached
  await doomed.kill()
  expect(await backend.titles()).toEqual(['once'])

  expect(await (await startProcess()).addAndSync()).toBe(0)
  expect([await backend.titles(), keys().length, new Set(keys()).size]).toEqual([['once'], 2, 1])
})
