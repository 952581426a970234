import * as library from 'tanstack-db-newest'
import { allRows, COUNTS, type Finding, type Inspection, type Site } from '../../inspections.js'
import type { Trial } from '../../workload.js'
import type { Line, Screen } from './peer.js'
import { watchScreen } from './tanstack-screen.js'

/** The newest TanStack DB, on the IndexedDB collections that it ships. They load every row. */
async function open({ database }: Trial) {
  const db = await library.createIndexedDB({ name: database, version: 1, stores: Object.keys(COUNTS) })
  const collectionOf = <Row extends { id: string }>(name: string) =>
    library.createCollection(library.indexedDBCollectionOptions<Row, string>({ db, name, getKey: ({ id }) => id }))
  return {
    sites: collectionOf<Site>('sites'),
    inspections: collectionOf<Inspection>('inspections'),
    findings: collectionOf<Finding>('findings'),
  }
}

export async function seed(trial: Trial): Promise<void> {
  const { sites, inspections, findings } = await open(trial)
  const rows = allRows()
  await sites.utils.importData(rows.sites)
  await inspections.utils.importData(rows.inspections)
  await findings.utils.importData(rows.findings)
}

export async function openScreen(trial: Trial, show: (lines: Line[]) => void): Promise<Screen> {
  const collections = await open(trial)
  // Loading the rows before the indexes and the query exist leaves a smaller heap.
  await Promise.all(Object.values(collections).map((collection) => collection.preload()))
  return watchScreen(library, collections, show)
}
