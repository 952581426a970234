import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { sqlite } from 'holdfast/sqlite'
import Database from 'libsql'
import { beforeEach, expect, it, onTestFinished } from 'vitest'
import { notesApp } from './store-app/notes.js'

const SCRIPT = fileURLToPath(new URL('./store-app/process.ts', import.meta.url))
const MEGABYTE = 1024 * 1024

let directory: string

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
  return () => rmSync(directory, { recursive: true })
})

function start(job: 'hang' | 'fill'): ChildProcess {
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

function pathOf(file: 'data.sqlite' | 'data.sqlite-wal'): string {
  return join(directory, readdirSync(directory)[0]!, file)
}

it("never lets SQLite checkpoint by itself, which it would do beside another process's write", async () => {
  expect(await (await open()).query('PRAGMA wal_autocheckpoint')).toEqual([{ wal_autocheckpoint: 0 }])
})

it('does not checkpoint on closing while another process is in the middle of a write', async () => {
  const connection = await sqlite({ name: 'notes', directory }).open('ada')
  const child = start('hang')
  await expect.poll(() => statSync(pathOf('data.sqlite-wal')).size).toBeGreaterThan(6e6)
  // The other process has committed its tables to the log, so a checkpoint would make the database longer.
  const before = statSync(pathOf('data.sqlite')).size
  await connection.close()
  expect(statSync(pathOf('data.sqlite')).size).toBe(before)

  child.kill('SIGKILL')
  await once(child, 'exit')
  expect(await (await open()).ids()).toEqual(['saved'])
})

it('keeps every commit, and a short log, while three processes write, checkpoint and close', async () => {
  const app = await open()
  let longestLog = 0
  const measuring = setInterval(() => {
    longestLog = Math.max(longestLog, statSync(pathOf('data.sqlite-wal')).size)
  }, 5)
  onTestFinished(() => clearInterval(measuring))
  const exits = await Promise.all([start('fill'), start('fill'), start('fill')].map((child) => once(child, 'exit')))

  expect(exits.map(([code]) => code)).toEqual([0, 0, 0])
  expect(await app.ids()).toHaveLength(1200)
  expect(await app.query('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }])
  expect(longestLog).toBeLessThan(12 * MEGABYTE)
})

it('goes on writing while another program holds a snapshot, and shortens the log afterwards', async () => {
  const app = await open()
  let added = 0
  async function addMegabytes(count: number) {
    for (let n = 0; n < count; n++) await app.add(String(added++), 'x'.repeat(MEGABYTE))
  }
  const reader = new Database(pathOf('data.sqlite'))
  reader.exec('BEGIN; SELECT count(*) FROM notes')
  await addMegabytes(12)
  expect(statSync(pathOf('data.sqlite-wal')).size).toBeGreaterThan(12 * MEGABYTE)

  reader.exec('COMMIT')
  reader.close()
  await addMegabytes(4)
  expect(statSync(pathOf('data.sqlite-wal')).size).toBeLessThan(6 * MEGABYTE)
  expect(await app.ids()).toHaveLength(16)
})
