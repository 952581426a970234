import { openAsBlob } from 'node:fs'
import { mkdir, open, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { FileStore } from 'holdfast'
import { unreadableError } from '../errors.js'

/** Holds files in a folder beside the database. `assertOpen` throws once the account has been erased. */
export function diskFiles(accountFolder: string, assertOpen: () => void, name = 'files'): FileStore {
  const folder = join(accountFolder, name)
  const pathOf = (id: string): string => {
    assertOpen()
    return join(folder, id)
  }
  return {
    async write(id, content) {
      const path = pathOf(id)
      // This is not recursive, so it cannot bring back the folder of an account that has just been erased.
      await mkdir(folder, { mode: 0o700 }).then(() => flush(accountFolder), ignoring('EEXIST'))
      try {
        await writeFile(path, chunksOf(content), { mode: 0o600 })
        await flush(path)
        await flush(folder)
        return (await stat(path)).size
      } catch (error) {
        await rm(path, { force: true })
        throw error
      }
    },
    async read(id) {
      const path = pathOf(id)
      // The error of `openAsBlob` does not say whether the file is missing.
      const exists = (): Promise<unknown> => stat(path).catch(ignoring('ENOENT'))
      return Promise.resolve(path)
        .then(blobOf)
        .catch(async (error: unknown) => ((await exists()) ? Promise.reject(error) : undefined))
    },
    remove: async (id) => rm(pathOf(id), { force: true }),
    list: async () => (await readdir(pathOf('')).catch(ignoring('ENOENT'))) ?? [],
  }
}

/**
 * In Bun the file is read into memory. Bun's `openAsBlob` accepts a missing file, and its Blob is silently left out of
 * any larger Blob that is made from it, so a multipart upload would be sent without the file's bytes.
 */
async function blobOf(path: string): Promise<Blob> {
  return 'bun' in process.versions ? new Blob([await readFile(path)]) : openAsBlob(path)
}

async function* chunksOf(content: Blob | ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* content instanceof Blob ? content.stream() : content
  } catch (cause) {
    throw unreadableError(cause)
  }
}

/** Waits until a file's bytes, or a folder's list of names, are on the disk. Windows refuses this for a folder. */
export async function flush(path: string): Promise<void> {
  const handle = await open(path, process.platform === 'win32' ? 'r+' : 'r').catch(ignoring('EISDIR', 'EPERM'))
  await handle?.sync().finally(() => handle.close())
}

function ignoring(...codes: string[]): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (!codes.includes(error.code ?? '')) throw error
  }
}
