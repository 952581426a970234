import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { sqlite } from 'holdfast/sqlite'
import { beforeEach, expect, it, onTestFinished } from 'vitest'
import { notesApp } from './store-app/notes.js'

const SCRIPT = fileURLToPath(new URL('./store-app/process.ts', import.meta.url))
const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000, interval: 20 })

let directory: string

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
  return () => rmSync(directory, { recursive: true })
})

function start(job: 'hang' | 'count'): ChildProcess {
  const child = spawn(process.execPath, ['--import', 'tsx', SCRIPT, directory, job], { stdio: 'inherit' })
  onTestFinished(() => void child.kill('SIGKILL'))
  return child
}

async function open() {
  const app = notesApp(sqlite({ name: 'notes', directory }))
  await app.open()
  onTestFinished(app.close)
  return app
}

function logSize(): number {
  const log = readdirSync(directory, { recursive: true, encoding: 'utf8' }).find((path) => path.endsWith('-wal'))
  return log ? statSync(join(directory, log)).size : 0
}

it('takes over the lead, the locks and only the committed data of a process killed in mid-transaction', async () => {
  const child = start('hang')
  await eventually(logSize).toBeGreaterThan(6e6)
  const connection = await sqlite({ name: 'notes', directory }).open('ada')
  onTestFinished(connection.close)
  const taken: string[] = []
  connection.lead(async () => void taken.push('lead'))
  const locked = connection.lock('token', async () => taken.push('lock'))
  const read = () => connection.read([{ sql: 'SELECT id FROM notes' }, { sql: 'PRAGMA integrity_check' }])
  const committed = [[{ id: 'saved' }], [{ integrity_check: 'ok' }]]
  expect([await read(), taken]).toEqual([committed, []])

  child.kill('SIGKILL')
  await locked
  await eventually(() => taken.toSorted()).toEqual(['lead', 'lock'])
  expect(await read()).toEqual(committed)
})

it('lets processes share a new file, take turns under a lock, and exit without closing', async () => {
  const exits = await Promise.all([start('count'), start('count')].map((child) => once(child, 'exit')))
  expect(exits.map(([code]) => code)).toEqual([0, 0])
  expect(await (await open()).ids()).toEqual(Array.from({ length: 200 }, (_, n) => String(n)))
})

it('hears of the commits of another process', async () => {
  const app = await open()
  await once(start('count'), 'exit')
  await eventually(() => app.rings).toBeGreaterThan(0)
  expect(await app.ids()).toHaveLength(100)
})
