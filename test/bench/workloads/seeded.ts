import { COUNTS } from '../inspections.js'
import type { Seeder } from '../peers/queries/peer.js'
import type { Case, Sample } from '../workload.js'

const FILLED = JSON.stringify(COUNTS)

/** Gives a case the peer's database of inspections. It is slow to fill, so it is filled once and kept between runs. */
export function seeded(database: string, peer: () => Promise<Seeder>): Pick<Case, 'database' | 'prepare'> {
  return {
    database,
    async prepare(trial): Promise<Sample> {
      if (localStorage.getItem(database) === FILLED) return {}
      await clearStorage()
      const { seed } = await peer()
      const seedMs = await trial.time(() => seed(trial))
      localStorage.setItem(database, FILLED)
      return { seedMs }
    },
  }
}

/** Removes whatever an interrupted run has left. Each database has an origin to itself, so no other is affected. */
async function clearStorage(): Promise<void> {
  localStorage.clear()
  // IndexedDB makes a later `open` wait for the deletion.
  for (const { name } of await indexedDB.databases()) indexedDB.deleteDatabase(name!)
  const files = await navigator.storage.getDirectory()
  for await (const name of files.keys()) await files.removeEntry(name, { recursive: true })
}
