import { execFile } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { cp, symlink, unlink } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const root = fileURLToPath(new URL('../../', import.meta.url))
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

/** The environment of a user's shell. Vitest sets NODE_ENV, which changes what npm and Vite do. */
export const shellEnv = {
  ...process.env,
  NODE_ENV: undefined,
  NO_COLOR: '1',
  // No tool that a test starts may report to its makers, or look for an update.
  DO_NOT_TRACK: '1',
  DENO_NO_UPDATE_CHECK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
}

/** Runs a program to its end, and returns its output. A failure quotes it. */
export async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  return (await runForOutput(cwd, program, ...args)).stdout
}

/** As `run`, but returns both stdout and stderr. */
export function runForOutput(cwd: string, program: string, ...args: string[]) {
  return promisify(execFile)(program, args, { cwd, env: shellEnv }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`)
  })
}

/** Copies what a clone would hold if everything were committed now. */
export async function copyCheckout(target: string): Promise<void> {
  const listing = await run(root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
  const files = listing.split('\0').filter((file) => file && existsSync(join(root, file)))
  await Promise.all(files.map((file) => cp(join(root, file), join(target, file))))
}

/** Runs `npm pack` in a copy of the checkout, so that no earlier build can get in. Returns the tarball's path. */
export async function pack(folder: string): Promise<string> {
  const copy = join(folder, 'checkout')
  await copyCheckout(copy)
  await symlink(join(root, 'node_modules'), join(copy, 'node_modules'), 'junction')
  await run(copy, 'npm', 'pack', '--pack-destination', folder)
  await unlink(join(copy, 'node_modules'))
  return join(folder, `${manifest.name}-${manifest.version}.tgz`)
}
