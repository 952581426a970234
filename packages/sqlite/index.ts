import { HoldfastError } from 'holdfast'
import { fileStore, openMemoryDatabase } from '#sqlite-platform'
import { memoryStore } from './memory-store.js'
import type { SqliteOptions, SqliteStore } from './store.js'

export type { SqliteOptions, SqliteStore }

/**
 * Keeps each account's data in SQLite: on OPFS in a browser, and in files under `directory` in Node.
 * It opens nothing by itself, so it is safe to call during server rendering.
 */
export function sqlite(options: SqliteOptions): SqliteStore {
  const { name, directory, memory }: Partial<SqliteOptions> = options ?? {}
  if (!isText(name)) throw invalid('name', "a non-empty string, such as your app's name")
  if (directory !== undefined && !isText(directory)) throw invalid('directory', 'the path of a folder')
  if (memory !== undefined && typeof memory !== 'boolean') throw invalid('memory', 'true or false')
  return memory ? memoryStore(openMemoryDatabase) : fileStore({ name, directory })
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== ''
}

function invalid(option: keyof SqliteOptions, expected: string): HoldfastError {
  return new HoldfastError('invalid-config', `sqlite: \`${option}\` must be ${expected}.`)
}
