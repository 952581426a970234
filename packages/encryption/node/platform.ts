import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Sqlite3Static } from '@sqlite.org/sqlite-wasm'
import { ENCRYPTED_PREFIX } from '../../sqlite/encrypted-folder.js'
import { eraseAccount, findEncrypted, folderOf, withFolder } from '../../sqlite/node/accounts.js'
import { FILE } from '../../sqlite/node/database-file.js'
import { diskFiles, flush } from '../../sqlite/node/disk-files.js'
import { fileConnection, LEADER_LOCK, POLL_MS } from '../../sqlite/node/file-connection.js'
import { tryLock } from '../../sqlite/node/file-lock.js'
import type { OpenDatabase } from '../../sqlite/node/libsql.js'
import type { SqliteOptions } from '../../sqlite/store.js'
import { loadSqlite } from '../../sqlite/wasm.js'
import { copyEncrypted, initialise } from '../cipher.js'
import type { DataKey } from '../data-key.js'
import { KEYS_FOLDER } from '../key-slots.js'
import { type EncryptedDatabase, type PlainDatabase, type Platform, stillOpenError } from '../platform-port.js'
import { parseUnsent, UNSENT_FILE } from '../unsent-count.js'
import { type EncryptedFile, openEncryptedFile } from './database-file.js'
import { DISK_VFS, installDiskVfs } from './disk-vfs.js'

const WAIT_TIMEOUT_MS = 20_000

let loading: Promise<Sqlite3Static> | undefined

export function platformFor(options: SqliteOptions): Platform {
  return {
    erase: async (account) => eraseAccount(folderOf(options, account)),
    async withAccount(account, task) {
      const folder = folderOf(options, account)
      return withFolder(folder, (open) => {
        const encrypted = findEncrypted(folder)
        return task({
          plain: plainEntriesIn(folder).length > 0 ? plainDatabase(open, folder) : undefined,
          encrypted: encrypted ? encryptedDatabase(open, folder, encrypted) : undefined,
          async createEncrypted() {
            const path = join(folder, ENCRYPTED_PREFIX + crypto.randomUUID())
            mkdirSync(path, { mode: 0o700 })
            await flush(folder)
            return encryptedDatabase(open, folder, path)
          },
        })
      })
    },
  }
}

/** The paths of the plain database, its log and its folder of files, as far as they exist. */
function plainEntriesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.name === 'files' || (entry.name.startsWith(FILE) && entry.isFile()))
    .map(({ name }) => join(folder, name))
}

function plainDatabase(open: OpenDatabase, folder: string): PlainDatabase {
  return {
    files: diskFiles(folder, () => {}),
    async whenUnused() {
      // Every connection takes the leader lock at its next poll, so if the lock stays free there is none.
      for (let waited = 0, timesFree = 0; ; waited += 2 * POLL_MS) {
        const free = tryLock(open, join(folder, LEADER_LOCK))
        free?.()
        timesFree = free ? timesFree + 1 : 0
        if (timesFree === 3) return
        if (waited >= WAIT_TIMEOUT_MS) throw stillOpenError('process')
        await sleep(2 * POLL_MS)
      }
    },
    async remove() {
      for (const path of plainEntriesIn(folder)) rmSync(path, { recursive: true })
    },
  }
}

function encryptedDatabase(open: OpenDatabase, accountFolder: string, folder: string): EncryptedDatabase {
  const [plainPath, path, unsentPath] = [join(accountFolder, FILE), join(folder, FILE), join(folder, UNSENT_FILE)]
  const openFile = async (dataKey: DataKey): Promise<EncryptedFile> =>
    openEncryptedFile(await engine(), open, folder, await dataKey.forDatabase())
  return {
    keySlots: diskFiles(folder, () => {}, KEYS_FOLDER),
    files: diskFiles(folder, () => {}),
    hasPages: async () => !!statSync(path, { throwIfNoEntry: false })?.size,
    async copyPlain(dataKey) {
      const [from, to] = [
        { vfs: DISK_VFS, filename: plainPath },
        { vfs: DISK_VFS, filename: path },
      ]
      copyEncrypted(await engine(), from, to, await dataKey.forDatabase())
      // Opening it records the number of unsent writes.
      const file = await openFile(dataKey)
      file.close()
    },
    unsentCount: async () => parseUnsent(existsSync(unsentPath) ? readFileSync(unsentPath, 'utf8') : undefined),
    remove: async () => rmSync(folder, { recursive: true }),
    async connect(dataKey) {
      // Release 0.1.0 would create a new plain database beside this one. A folder with that file's name prevents it.
      if (!existsSync(plainPath) && existsSync(folder)) mkdirSync(plainPath, { recursive: true })
      return fileConnection(open, folder, await openFile(dataKey))
    },
    async export(dataKey) {
      const file = await openFile(dataKey)
      try {
        return file.export()
      } finally {
        file.close()
      }
    },
  }
}

function engine(): Promise<Sqlite3Static> {
  loading ??= loadSqlite(initialise, () => {}).then((sqlite3) => {
    installDiskVfs(sqlite3)
    return sqlite3
  })
  return loading
}
