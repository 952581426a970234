import { createRequire } from 'node:module'
import { type AnyClient, collection, createClient, type Remote } from 'holdfast'
import * as restEntry from 'holdfast/rest'
import { manualScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'

import { expect, onTestFinished, vi } from 'vitest'
import { z } from 'zod'
import { runCommandLine } from '../command-line.js'

export interface Run {
  exitCode: number
  stdout: string
  stderr: string
  /** Standard output on one line, so that a test need not know where the report wraps. */
  report: string
  /** The printed module. */
  code: string
}

/** Runs `holdfast probe` with these arguments, in this process. */
export async function probe(...args: string[]): Promise<Run> {
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true))
  try {
    const exitCode = await runCommandLine(['probe', ...args])
    const [stdout = '', stderr = ''] = spies.map((spy) => spy.mock.calls.map(([text]) => text).join(''))
    return { exitCode, stdout, stderr, report: stdout.replace(/\s+/g, ' '), code: stdout.split('\nOptions\n')[1] ?? '' }
  } finally {
    for (const spy of spies) spy.mockRestore()
  }
}

/** Like `probe`, but the command must succeed. */
export async function reportOn(...args: string[]): Promise<Run> {
  const run = await probe(...args)
  expect(run.exitCode, run.stderr).toBe(0)
  return run
}

export const writing = (body: object = { title: 'Test', body: 'Kept' }) => ['--write', '--body', JSON.stringify(body)]

export const headerArguments = (headers: Record<string, string>): string[] =>
  Object.entries(headers).flatMap(([name, value]) => ['--header', `${name}: ${value}`])

/** Evaluates the printed module. */
function remoteOf({ code }: Run): Remote {
  // The compiler is slow to load, and most test files do not need it.
  const ts: typeof import('typescript') = createRequire(import.meta.url)('typescript')
  const exports = {} as { remote: Remote }
  new Function(
    'exports',
    'require',
    ts.transpile(code, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ESNext }),
  )(exports, () => restEntry)
  return exports.remote
}

/** A real client with the printed options and the printed base URL. By default its schema takes any fields. */
export function clientFor(run: Run, headers: Record<string, string> = {}, schema: z.ZodType = z.looseObject({})) {
  const client: AnyClient = createClient({
    account: 'device',
    store: sqlite({ name: crypto.randomUUID(), memory: true }),
    collections: { tasks: collection({ schema: schema as z.ZodType<any>, remote: remoteOf(run) }) },
    http: { baseUrl: /baseUrl is '(.*)'/.exec(run.code)![1]! },
    auth: { headers: () => headers },
    scheduler: manualScheduler(),
  })
  onTestFinished(client.close)
  const tasks = client.collections.tasks!
  const titles = async (): Promise<string[]> => (await tasks.find()).map(({ data }: any) => data.title).sort()
  return { client, tasks, titles }
}

/** Creates, updates and deletes a row with the printed options. `onServer` lists the rows without holdfast. */
export async function expectWritesToWork(
  { client, tasks }: ReturnType<typeof clientFor>,
  onServer: () => Promise<object[]> | object[],
  fields: object = { body: 'Kept' },
): Promise<void> {
  const before = structuredClone(await onServer())
  async function sync(): Promise<object[]> {
    await client.sync()
    expect(await client.outbox.list()).toEqual([])
    return onServer()
  }
  const { key } = await tasks.create({ ...fields, title: 'Mine' })
  expect(await sync()).toContainEqual(expect.objectContaining({ ...fields, title: 'Mine' }))
  await tasks.update(key, { title: 'Edited' })
  expect(await sync()).toContainEqual(expect.objectContaining({ ...fields, title: 'Edited' }))
  await tasks.delete(key)
  expect(await sync()).toEqual(before)
}
