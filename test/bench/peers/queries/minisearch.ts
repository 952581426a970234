import { Dexie, type Table } from 'dexie'
import MiniSearch, { type Options } from 'minisearch'
import { allRows, type Finding } from '../../inspections.js'
import type { Trial } from '../../workload.js'
import { type Searcher, type SearchPeer, TOP } from './peer.js'

/**
 * - `building`: reads the findings from IndexedDB, and indexes them.
 * - `loading`: reads a saved index from IndexedDB, and for each search only the findings that it shows.
 * - `in memory`: reads a saved index and all the findings, so that a search never waits for storage.
 */
export type Start = 'building' | 'loading' | 'in memory'

type Database = Dexie & { findings: Table<Finding>; saved: Table<Blob> }

const OPTIONS: Options<Finding> = {
  fields: ['text'],
  searchOptions: { combineWith: 'AND', prefix: (_, index, terms) => index === terms.length - 1 },
}

function databaseOf({ database: name }: Trial): Database {
  const database = new Dexie(name)
  database.version(1).stores({ findings: 'id', saved: '' })
  return database as Database
}

function indexOf(findings: Finding[]): MiniSearch<Finding> {
  const index = new MiniSearch(OPTIONS)
  index.addAll(findings)
  return index
}

async function seed(trial: Trial): Promise<void> {
  const database = databaseOf(trial)
  const { findings } = allRows()
  await database.findings.bulkPut(findings)
  await database.saved.put(new Blob([JSON.stringify(indexOf(findings))]), 'index')
}

async function openSearcher(trial: Trial, start: Start): Promise<Searcher> {
  const { findings, saved } = databaseOf(trial)
  const all = start === 'loading' ? undefined : await findings.toArray()
  const index =
    start === 'building' ? indexOf(all!) : MiniSearch.loadJSON(await (await saved.get('index'))!.text(), OPTIONS)
  const byId = new Map(all?.map((finding) => [finding.id, finding]))
  return {
    async top(typed) {
      const ids: string[] = index
        .search(typed)
        .slice(0, TOP)
        .map(({ id }) => id)
      const shown = start === 'loading' ? await findings.bulkGet(ids) : ids.map((id) => byId.get(id))
      return shown.map((finding) => finding!.text)
    },
    count: async (typed) => index.search(typed).length,
  }
}

export function starting(start: Start): Awaited<ReturnType<SearchPeer>> {
  return { seed, openSearcher: (trial) => openSearcher(trial, start) }
}
