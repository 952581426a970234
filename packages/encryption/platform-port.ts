import { type Connection, type FileStore, HoldfastError } from 'holdfast'
import type { DataKey } from './data-key.js'

/** What differs between the browser and Node. */
export interface Platform {
  /** Runs `task` while no other tab or process opens or converts the account's database. */
  withAccount<T>(account: string, task: (folder: AccountFolder) => Promise<T>): Promise<T>
  erase(account: string): Promise<void>
}

/** An account has both kinds of database only if a conversion was interrupted. */
export interface AccountFolder {
  plain?: PlainDatabase
  encrypted?: EncryptedDatabase
  /** Makes an empty folder for an encrypted database. */
  createEncrypted(): Promise<EncryptedDatabase>
}

export interface PlainDatabase {
  files: FileStore
  /** Resolves when no tab or process has it open. Rejects if that takes too long. */
  whenUnused(): Promise<void>
  remove(): Promise<void>
}

export interface EncryptedDatabase {
  keySlots: FileStore
  /** Holds the bytes as they are given, so it is to be wrapped in `encryptedFiles`. */
  files: FileStore
  /** Whether SQLite has made its file yet. */
  hasPages(): Promise<boolean>
  /** Fills it with the tables of the account's plain database. */
  copyPlain(dataKey: DataKey): Promise<void>
  unsentCount(): Promise<number>
  remove(): Promise<void>
  /** This and `export` may be called after `withAccount` has ended. */
  connect(dataKey: DataKey, onSnapshotFiles?: (files: FileStore) => void): Promise<Connection>
  export(dataKey: DataKey): Promise<Uint8Array>
}

/** The error of `PlainDatabase.whenUnused`. */
export function stillOpenError(holder: 'tab' | 'process'): Error {
  const message = `The database cannot be encrypted while a client has it open, in this or another ${holder}. Nothing was changed. Close that client, and try again.`
  return new HoldfastError('storage-unavailable', message)
}
