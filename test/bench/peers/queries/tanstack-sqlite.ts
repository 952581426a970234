import {
  createBrowserWASQLitePersistence,
  openBrowserWASQLiteOPFSDatabase,
  persistedCollectionOptions,
} from '@tanstack/browser-db-sqlite-persistence'
import * as library from '@tanstack/db'
import { allRows, type CollectionName } from '../../inspections.js'
import type { Trial } from '../../workload.js'
import type { Line, Screen } from './peer.js'
import { watchScreen } from './tanstack-screen.js'

/** TanStack's SQLite persistence, with the version of TanStack DB that it requires. It loads only what a query asks for. */
async function open({ database: name }: Trial) {
  const database = await openBrowserWASQLiteOPFSDatabase({ databaseName: `${name}.sqlite` })
  const persistence = createBrowserWASQLitePersistence({ database })
  const collectionOf = (id: CollectionName) =>
    library.createCollection(
      persistedCollectionOptions<{ id: string }, string>({
        id,
        getKey: (row) => row.id,
        persistence,
        schemaVersion: 1,
        syncMode: 'on-demand',
      }),
    )
  const collections = {
    sites: collectionOf('sites'),
    inspections: collectionOf('inspections'),
    findings: collectionOf('findings'),
  }
  return { database, collections }
}

/**
 * The adapter sends its worker three messages for each inserted row, which takes minutes. So only the first row of each
 * collection goes through it, to create the table, and the others are written in the same format by one statement.
 */
export async function seed(trial: Trial): Promise<void> {
  const { database, collections } = await open(trial)
  for (const [name, [first, ...others]] of Object.entries(allRows())) {
    const collection = collections[name as CollectionName]
    await collection.preload()
    await collection.insert(first!).isPersisted.promise
    const [entry] = await database.execute<{ table_name: string }>(
      'SELECT table_name FROM collection_registry WHERE collection_id = ?',
      [name],
    )
    await database.execute(
      `INSERT INTO "${entry!.table_name}" (key, value, row_version)
        SELECT 's:' || (value ->> 'id'), value, 1 FROM json_each(?)`,
      [JSON.stringify(others)],
    )
  }
  // The first query builds the stored indexes, which no timed round should pay for.
  await watchScreen(library as never, collections as never, () => {})
  await database.close?.()
}

export async function openScreen(trial: Trial, show: (lines: Line[]) => void): Promise<Screen> {
  // The two versions have the same query builder, but types that do not mix.
  return watchScreen(library as never, (await open(trial)).collections as never, show)
}
