/*
 * A database lives in holdfast/<account digest>/<generation>. The generation is random, and its path also names the
 * database's locks and channel. So a tab that sleeps through an erase can never reach the account's next database.
 */
import { REFUSED_BY_BROWSER } from '../fault.js'

const ROOT = 'holdfast'
const RETRY_MS = 20

/** How long a tab waits for a worker to load, or for another page to let go of the files. */
export const PATIENCE_MS = 20_000

/** The lock of whoever has the files under `path` open. */
export function fileLockOf(path: string): string {
  return `${path}/files`
}

/** The lock under which an account's folder is made or removed. */
export function accountLockOf(account: string): string {
  return `${ROOT}/${account}`
}

export async function findFolder(path: string): Promise<FileSystemDirectoryHandle | undefined> {
  try {
    return await walk(path, { create: false })
  } catch (error) {
    if (error instanceof DOMException && error.name === 'NotFoundError') return undefined
    throw error
  }
}

/** The path of the account's database, if it has one. */
export async function findDatabase(account: string): Promise<string | undefined> {
  const folder = await findFolder(`${ROOT}/${account}`)
  const generation = (await folder?.keys().next())?.value
  return generation && `${ROOT}/${account}/${generation}`
}

export async function createDatabase(account: string): Promise<string> {
  const path = `${ROOT}/${account}/${crypto.randomUUID()}`
  await walk(path, { create: true })
  return path
}

export async function removeAccount(account: string): Promise<void> {
  const root = await walk(ROOT, { create: false })
  await whenUnused(() => root.removeEntry(account, { recursive: true }))
}

/** Repeats a file operation for as long as it fails because somebody has the file open. */
export async function whenUnused<T>(operation: () => Promise<T>): Promise<T> {
  for (let waited = 0; ; waited += RETRY_MS) {
    try {
      return await operation()
    } catch (error) {
      // Safari reports a file in use as InvalidStateError.
      const inUse = error instanceof DOMException && /^(NoModificationAllowed|InvalidState)Error$/.test(error.name)
      if (!inUse || waited >= PATIENCE_MS) throw error
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
    }
  }
}

async function walk(path: string, options: FileSystemGetDirectoryOptions): Promise<FileSystemDirectoryHandle> {
  // Browsers refuse with errors of many names, and Safari's speaks only of an "unknown transient reason".
  let folder = await navigator.storage.getDirectory().catch((cause: unknown) => {
    throw new Error(`${REFUSED_BY_BROWSER}; it said: ${cause}`, { cause })
  })
  for (const name of path.split('/')) folder = await folder.getDirectoryHandle(name, options)
  return folder
}
