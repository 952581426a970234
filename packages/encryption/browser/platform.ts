import { assertWorkers, eraseAccount, withFilesClosed, withFolder } from '../../sqlite/browser/accounts.js'
import { DatabaseWorker } from '../../sqlite/browser/database-worker.js'
import { OpfsFiles } from '../../sqlite/browser/files/opfs-files.js'
import {
  createDatabase,
  findDatabases,
  findFolder,
  removeFolder,
  undefinedIfMissing,
  WAIT_TIMEOUT_MS,
} from '../../sqlite/browser/folders.js'
import { POOL_FOLDER } from '../../sqlite/browser/pool.js'
import { connect, exportDatabase } from '../../sqlite/browser/tab-connection.js'
import type { DatabaseAccess } from '../../sqlite/browser/tab-coordinator.js'
import { digest } from '../../sqlite/digest.js'
import { ENCRYPTED_PREFIX } from '../../sqlite/encrypted-folder.js'
import type { SqliteOptions } from '../../sqlite/store.js'
import type { DataKey } from '../data-key.js'
import { KEYS_FOLDER } from '../key-slots.js'
import { type EncryptedDatabase, type PlainDatabase, type Platform, stillOpenError } from '../platform-port.js'
import { parseUnsent, UNSENT_FILE } from '../unsent-count.js'
import type { CopyRequest } from './messages.js'

const POLL_MS = 50

/** Makes a file store whose worker ends with the account's lock. */
type OpenFileStore = (path: string, folderName?: string) => OpfsFiles

export function platformFor({ name }: SqliteOptions): Platform {
  return {
    erase: (account) => eraseAccount(digest(name, account)),
    async withAccount(account, task) {
      assertWorkers()
      const folder = digest(name, account)
      const stores: OpfsFiles[] = []
      const openFileStore: OpenFileStore = (path, folderName) => {
        const store = new OpfsFiles(path, folderName)
        stores.push(store)
        return store
      }
      return withFolder(folder, async () => {
        const { plain, encrypted } = await findDatabases(folder)
        return task({
          plain: plain ? plainDatabase(plain, openFileStore) : undefined,
          encrypted: encrypted ? encryptedDatabase(encrypted, plain, openFileStore) : undefined,
          createEncrypted: async () =>
            encryptedDatabase(await createDatabase(folder, ENCRYPTED_PREFIX), plain, openFileStore),
        }).finally(() => {
          for (const store of stores) store.stop()
        })
      })
    },
  }
}

function plainDatabase(path: string, openFileStore: OpenFileStore): PlainDatabase {
  return {
    files: openFileStore(path),
    async whenUnused() {
      // Every tab that has the database open holds a lock whose name starts with its path.
      for (let waited = 0; ; waited += POLL_MS) {
        const { held = [] } = await navigator.locks.query()
        if (!held.some(({ name }) => name?.startsWith(path))) return
        if (waited >= WAIT_TIMEOUT_MS) throw stillOpenError('tab')
        await new Promise((resolve) => setTimeout(resolve, POLL_MS))
      }
    },
    remove: () => remove(path),
  }
}

function encryptedDatabase(
  path: string,
  plainPath: string | undefined,
  openFileStore: OpenFileStore,
): EncryptedDatabase {
  async function accessWith(dataKey: DataKey): Promise<DatabaseAccess> {
    const key = await dataKey.forDatabase()
    return { path, privateChannel: await dataKey.forChannel(), startWorker: () => startWorker(key) }
  }
  return {
    keySlots: openFileStore(path, KEYS_FOLDER),
    files: openFileStore(path),
    hasPages: async () => !!(await findFolder(`${path}/${POOL_FOLDER}`)),
    async copyPlain(dataKey) {
      const request: CopyRequest = {
        type: 'copy',
        from: plainPath as string,
        to: path,
        key: await dataKey.forDatabase(),
      }
      const worker = startWorker()
      await worker.ask(request).finally(() => worker.terminate())
    },
    async unsentCount() {
      const handle = await (await findFolder(path))?.getFileHandle(UNSENT_FILE).catch(undefinedIfMissing)
      return parseUnsent(await (await handle?.getFile())?.text())
    },
    remove: () => remove(path),
    connect: async (dataKey, onSnapshotFiles) => connect(await accessWith(dataKey), { onSnapshotFiles }),
    export: async (dataKey) => exportDatabase(await accessWith(dataKey)),
  }
}

function remove(path: string): Promise<void> {
  return withFilesClosed([path], () => removeFolder(path))
}

function startWorker(key?: string): DatabaseWorker {
  return new DatabaseWorker(new Worker(new URL('./worker.js', import.meta.url), { type: 'module' }), key)
}
