import { type Connection, type FileStore, HoldfastError } from 'holdfast'
import { platformFor } from '#encryption-platform'
import { checkOptions, invalidOption } from '../sqlite/check-options.js'
import { lockedError, rethrowAsStorageError } from '../sqlite/errors.js'
import type { SqliteStore } from '../sqlite/store.js'
import { encryptedFiles } from './encrypted-files.js'
import type { AccountFolder, Platform } from './platform-port.js'
import { checkSecret, type Secret } from './secret.js'
import { hasSecret, unlock } from './unlock.js'

/** The options of `encryptedSqlite`. */
export interface EncryptedSqliteOptions {
  /** As for `sqlite`. A plain database of the same name is encrypted when it is first opened. */
  name: string
  /** The folder for the files in Node, where it is required. A browser ignores it. */
  directory?: string
  /** Called each time the database is opened. The secret is never stored. */
  secret(account: string): Secret | undefined | Promise<Secret | undefined>
}

/** A store whose `open`, `export` and `changeSecret` need the secret. `export` gives a plain SQLite file. */
export interface EncryptedSqliteStore extends SqliteStore {
  /** Makes `next` the only secret that opens the database. The option `secret` has to give the current one. */
  changeSecret(account: string, next: Secret): Promise<void>
  /** Whether the account's secret has been set. If not, the next opening accepts any secret, and sets it. */
  hasSecret(account: string): Promise<boolean>
  /**
   * How many unsent writes `erase` would lose. It needs no secret. Rejects with 'not-found' if the database is still
   * plain.
   */
  unsentCount(account: string): Promise<number>
}

/**
 * Like `sqlite`, but rows, indexes, the outbox and files are encrypted. A wrong or missing secret rejects with the
 * reason 'locked', and changes nothing.
 *
 * @example
 * const store = encryptedSqlite({ name: 'inspections', secret: () => askForPassphrase() })
 */
export function encryptedSqlite(options: EncryptedSqliteOptions): EncryptedSqliteStore {
  const { name, directory, memory } = checkOptions('encryptedSqlite', options)
  if (memory)
    throw invalidOption('encryptedSqlite', 'memory', 'left out; sqlite({ memory: true }) writes nothing to disk')
  if (typeof options.secret !== 'function') throw invalidOption('encryptedSqlite', 'secret', 'a function')
  const platform: Platform = platformFor({ name, directory })

  async function secretOf(account: string, signal?: AbortSignal): Promise<Secret> {
    signal?.throwIfAborted()
    const given = await new Promise((resolve, reject) => {
      // The app may be showing a dialog that the user never answers.
      signal?.addEventListener('abort', () => reject(signal.reason))
      new Promise((answer) => answer(options.secret(account))).then(resolve, (cause: unknown) =>
        reject(lockedError('the function `secret` threw', cause)),
      )
    })
    if (given === undefined || given === null || given === '') throw lockedError('no secret was given')
    return checkSecret(given)
  }

  // Each of these asks for the secret before it locks the account's folder, since a user may take long to type it.

  async function open(
    account: string,
    { signal, onSnapshotFiles }: Parameters<SqliteStore['open']>[1] = {},
  ): Promise<Connection> {
    const secret = await secretOf(account, signal)
    const { database, dataKey } = await platform.withAccount(account, (folder) => unlock(folder, secret))
    const connection = await database.connect(dataKey, (files) => onSnapshotFiles?.(encryptedFiles(files, dataKey)))
    return { ...connection, files: encryptedFiles(connection.files as FileStore, dataKey) }
  }

  async function exportPlain(account: string): Promise<Uint8Array> {
    const secret = await secretOf(account)
    const { database, dataKey } = await platform.withAccount(account, (folder) => unlock(existing(folder), secret))
    return database.export(dataKey)
  }

  async function changeSecret(account: string, next: Secret): Promise<void> {
    const [nextSecret, secret] = [checkSecret(next), await secretOf(account)]
    await platform.withAccount(account, async (folder) => {
      const { slots, dataKey } = await unlock(existing(folder), secret)
      await slots.wrap(dataKey, nextSecret)
    })
  }

  return {
    isEncrypted: true,
    open: (account, given) => open(account, given).catch(rethrowAsStorageError),
    erase: (account) => platform.erase(account).catch(rethrowAsStorageError),
    export: (account) => exportPlain(account).catch(rethrowAsStorageError),
    changeSecret: (account, next) => changeSecret(account, next).catch(rethrowAsStorageError),
    hasSecret: (account) => platform.withAccount(account, hasSecret).catch(rethrowAsStorageError),
    unsentCount: (account) => platform.withAccount(account, unsentCount).catch(rethrowAsStorageError),
  }
}

function existing(folder: AccountFolder): AccountFolder {
  if (folder.plain || folder.encrypted) return folder
  throw new HoldfastError('not-found', 'This account has no database.')
}

async function unsentCount(folder: AccountFolder): Promise<number> {
  if (!folder.plain || (await hasSecret(folder))) return folder.encrypted?.unsentCount() ?? 0
  throw new HoldfastError(
    'not-found',
    'unsentCount needs an encrypted database, and this one is not encrypted yet. There is no need to erase it: open it with a new secret.',
  )
}
