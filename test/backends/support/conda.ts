import { execFile } from 'node:child_process'
import { lstat, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'

const execute = promisify(execFile)

// Outside the checkout, which the unprivileged user who runs the servers may be unable to read.
const cache = process.env.HOLDFAST_BACKENDS_DIR ?? `/var/tmp/holdfast-backends-${process.getuid?.()}`

// The marker comes last, so an interrupted install starts again.
const INSTALL = `test -e "$1/.installed" && exit
rm -rf "$1" && micromamba create -y -q -p "$1" --override-channels -c conda-forge "$2" && touch "$1/.installed"`

/** Installs a conda-forge package unless it is there already, and returns its prefix. */
export async function condaPackage(name: string, version: string): Promise<string> {
  await requireProgram(
    'micromamba',
    'Install it as the Mamba manual describes under "Micromamba Installation", and put it on PATH.',
  )
  await requireProgram('flock', 'It comes with util-linux.')
  await mkdir(cache, { recursive: true, mode: 0o755 })
  if ((await lstat(cache)).uid !== process.getuid?.()) {
    throw new Error(`${cache} belongs to another user. Set HOLDFAST_BACKENDS_DIR to a folder of your own.`)
  }
  const prefix = join(cache, `${name}-${version}`)
  // Test files run in parallel, and several may want the same package.
  await execute('flock', [join(cache, 'install.lock'), 'sh', '-c', INSTALL, 'sh', prefix, `${name}=${version}`])
  return prefix
}

async function requireProgram(name: string, advice: string): Promise<void> {
  await execute(name, ['--version']).catch((cause) => {
    throw new Error(`These tests need ${name}. ${advice}`, { cause })
  })
}
