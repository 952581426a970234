import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chown, cp, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'

const execute = promisify(execFile)
const START_TIMEOUT_MS = 120_000
// Gitea and PostgreSQL refuse to run as root.
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined

interface ServerOptions {
  /** Polled until it resolves to true. */
  isReady(): Promise<boolean>
  env?: Record<string, string>
  stopSignal?: NodeJS.Signals
}

/** A temporary folder, and the programs that run in it as an unprivileged user. */
export interface Sandbox {
  directory: string
  /** Writes a file that the programs own, and returns its path. */
  write(name: string, text: string): Promise<string>
  /** Copies a folder's files into the sandbox, over any that are there. The programs own them. */
  copy(source: URL): Promise<void>
  /** Runs a program to its end. */
  run(program: string, args: string[], env?: Record<string, string>): Promise<void>
  /** Starts a server, and resolves once it is ready. */
  serve(program: string, args: string[], options: ServerOptions): Promise<void>
}

/** Sets a backend up in a new sandbox. `stop()`, or a failure on the way, ends its servers and deletes its folder. */
export async function inSandbox<T>(name: string, setUp: (sandbox: Sandbox) => Promise<T>) {
  const directory = await own(await mkdtemp(join(tmpdir(), `holdfast-${name}-`)))
  const cleanUps = [() => rm(directory, { recursive: true, force: true })]
  const settings = (env = {}) => ({
    ...NOBODY,
    cwd: directory,
    env: { PATH: process.env.PATH, HOME: directory, ...env },
  })

  async function stop(): Promise<void> {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp()
  }

  async function serve(program: string, args: string[], { isReady, env, stopSignal }: ServerOptions): Promise<void> {
    const child = spawn(program, args, settings(env))
    let output = ''
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output = (output + chunk).slice(-4000)
      })
    }
    await once(child, 'spawn')
    const exited = once(child, 'exit')
    cleanUps.push(async () => {
      child.kill(stopSignal)
      await exited
    })
    const deadline = Date.now() + START_TIMEOUT_MS
    while (!(await isReady().catch(() => false))) {
      const died = child.exitCode !== null || child.signalCode !== null
      if (died || Date.now() > deadline) throw new Error(`${program} did not start:\n${output}`)
      await sleep(100)
    }
  }

  try {
    const backend = await setUp({
      directory,
      serve,
      async copy(source) {
        await cp(source, directory, { recursive: true })
        for (const file of await readdir(source, { recursive: true })) await own(join(directory, file))
      },
      write: (file, text) => writeFile(join(directory, file), text).then(() => own(join(directory, file))),
      run: async (program, args, env) => void (await execute(program, args, settings(env))),
    })
    return { ...backend, stop }
  } catch (error) {
    await stop()
    throw error
  }
}

async function own(path: string): Promise<string> {
  if (NOBODY) await chown(path, NOBODY.uid, NOBODY.gid)
  return path
}

/** A loopback port that is free now. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}
