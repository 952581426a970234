import { lstat, mkdir, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { CommandError } from '../command-error.js'

/** Fails before any work is done if the module could not be saved afterwards. */
export async function checkIsFree(path: string): Promise<void> {
  if (await lstat(path).catch(() => undefined)) throw fileExists(path)
}

export async function saveModule(path: string, code: string, mayReplace: boolean): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true })
    await writeFile(path, `${code}\n`, { flag: mayReplace ? 'w' : 'wx' })
  } catch (cause) {
    const { code: reason, syscall } = cause as NodeJS.ErrnoException
    if (reason === 'EEXIST' && syscall === 'open') throw fileExists(path)
    throw new CommandError('file-unavailable', `Could not write ${path} (${reason}). Choose another --out.`, { cause })
  }
}

function fileExists(path: string): CommandError {
  return new CommandError('file-exists', `${path} exists already. Choose another --out, or add --force to replace it.`)
}
