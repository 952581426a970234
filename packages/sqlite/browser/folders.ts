/*
 * A database is stored in the origin private file system (OPFS), at holdfast/<account digest>/<generation>.
 *
 * The generation is a random id, and the names of the database's locks and BroadcastChannel include the whole path. So
 * a tab that was suspended while the database was erased can never reach the account's next database.
 */
import { isEncryptedFolder } from '../encrypted-folder.js'
import { REFUSED_BY_BROWSER } from '../fault.js'

const ROOT = 'holdfast'
const RETRY_MS = 20

/** The folder, inside a database's, that holds the files of its rows. */
export const FILES_FOLDER = 'files'
/** The folder, inside a database's, for the `snapshot` plugin. */
export const SNAPSHOT_FOLDER = 'snapshot'

/** How long a tab waits for a worker to load, or for another page to close the files. */
export const WAIT_TIMEOUT_MS = 20_000

/** The name of the Web Lock that is held while the files under `path` are open. */
export function fileLockOf(path: string): string {
  return `${path}/files`
}

/** The name of the Web Lock that is held while an account's folder is created or removed. */
export function accountLockOf(account: string): string {
  return `${ROOT}/${account}`
}

export async function findFolder(path: string): Promise<FileSystemDirectoryHandle | undefined> {
  return walk(path, { create: false }).catch(undefinedIfMissing)
}

export function undefinedIfMissing(error: unknown): undefined {
  if (!(error instanceof DOMException && error.name === 'NotFoundError')) throw error
}

/** The paths of the account's databases. It has both only while the plain one is being encrypted. */
export async function findDatabases(account: string): Promise<{ plain?: string; encrypted?: string }> {
  const paths: { plain?: string; encrypted?: string } = {}
  for await (const name of (await findFolder(`${ROOT}/${account}`))?.keys() ?? [])
    paths[isEncryptedFolder(name) ? 'encrypted' : 'plain'] ??= `${ROOT}/${account}/${name}`
  return paths
}

export async function createDatabase(account: string, prefix = ''): Promise<string> {
  const path = `${ROOT}/${account}/${prefix}${crypto.randomUUID()}`
  await walk(path, { create: true })
  return path
}

export async function removeAccount(account: string): Promise<void> {
  await removeFolder(`${ROOT}/${account}`)
}

export async function removeFolder(path: string): Promise<void> {
  const slash = path.lastIndexOf('/')
  const parent = await walk(path.slice(0, slash), { create: false })
  await retryWhileInUse(() => parent.removeEntry(path.slice(slash + 1), { recursive: true }))
}

/** Retries `operation` while it fails because another worker has the file open, for up to `WAIT_TIMEOUT_MS`. */
export async function retryWhileInUse<T>(operation: () => Promise<T>): Promise<T> {
  for (let waited = 0; ; waited += RETRY_MS) {
    try {
      return await operation()
    } catch (error) {
      // Safari reports a file in use as InvalidStateError.
      const inUse = error instanceof DOMException && /^(NoModificationAllowed|InvalidState)Error$/.test(error.name)
      if (!inUse || waited >= WAIT_TIMEOUT_MS) throw error
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
    }
  }
}

async function walk(path: string, options: FileSystemGetDirectoryOptions): Promise<FileSystemDirectoryHandle> {
  // Each browser denies access with a different error, and Safari's only says "unknown transient reason". So add a
  // message that explains the likely cause.
  let folder = await navigator.storage.getDirectory().catch((cause: unknown) => {
    throw new Error(`${REFUSED_BY_BROWSER}; it said: ${cause}`, { cause })
  })
  for (const name of path.split('/')) folder = await folder.getDirectoryHandle(name, options)
  return folder
}
