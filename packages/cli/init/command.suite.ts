import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type AnyClient, type ClientOptions, createClient } from 'holdfast'
import { manualScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { afterAll, expect, onTestFinished, vi } from 'vitest'
import { runCommandLine } from '../command-line.js'

export const LIBRARIES = ['effect', 'zod']
export const root = fileURLToPath(new URL('../../../', import.meta.url))

// The folder is inside the checkout, so that a generated module finds holdfast and zod.
mkdirSync(join(root, '.cache'), { recursive: true })
const folder = mkdtempSync(join(root, '.cache', 'init-'))
afterAll(() => rmSync(folder, { recursive: true }))

export const newPath = (extension: string): string => join(folder, `${crypto.randomUUID()}.${extension}`)

/** Saves text or bytes as they are, and anything else as JSON. */
export function save(content: unknown, extension = 'json'): string {
  const path = newPath(extension)
  writeFileSync(path, typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content))
  return path
}

/** Runs `npx holdfast init` in this process. */
export async function init(...args: string[]) {
  const printed = { stdout: '', stderr: '' }
  const spies = (['stdout', 'stderr'] as const).map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((text) => {
      printed[stream] += text
      return true
    }),
  )
  try {
    const exitCode = await runCommandLine(['init', ...args])
    return { exitCode, ...printed }
  } finally {
    for (const spy of spies) spy.mockRestore()
  }
}

/** Writes the module for a document, which is an object, a path or a URL, and loads it. */
export async function generate(document: object | string, ...args: string[]) {
  const file = newPath('ts')
  const { exitCode, stderr } = await init(
    typeof document === 'string' ? document : save(document),
    '--out',
    file,
    ...args,
  )
  expect(exitCode, stderr).toBe(0)
  const { collections } = await import(file)
  return { file, stderr, collections, code: readFileSync(file, 'utf8') }
}

/** A client that pulls only when it is asked to. */
export function connect(collections: any, baseUrl: string, auth?: ClientOptions<any>['auth']) {
  const client: AnyClient = createClient({
    account: 'device',
    store: sqlite({ name: crypto.randomUUID(), memory: true }),
    collections,
    http: { baseUrl },
    auth,
    scheduler: manualScheduler(),
  })
  onTestFinished(client.close)

  /** Sends what is queued, and expects the server to accept all of it. */
  async function send(): Promise<void> {
    await client.sync()
    expect(await client.outbox.list()).toEqual([])
  }
  return { ...(client.collections as Record<string, any>), client, send } as Record<string, any>
}

/** Serves on loopback until the test ends, and returns the origin. */
export async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}
