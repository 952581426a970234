import { Dexie, liveQuery, type Table } from 'dexie'
import { allRows, type Finding, type Inspection, type Site } from '../../inspections.js'
import type { Trial } from '../../workload.js'
import { closingWith, type Line, type Screen, SHOWN } from './peer.js'

/** IndexedDB cannot index a boolean. */
type StoredFinding = Omit<Finding, 'open'> & { open: number }
type Database = Dexie & { sites: Table<Site>; inspections: Table<Inspection>; findings: Table<StoredFinding> }

function databaseOf({ database: name }: Trial): Database {
  const database = new Dexie(name, { chromeTransactionDurability: 'strict' })
  database.version(1).stores({ sites: 'id', inspections: 'id, dueAt', findings: 'id, [inspectionId+open]' })
  return database as Database
}

export async function seed(trial: Trial): Promise<void> {
  const database = databaseOf(trial)
  const { sites, inspections, findings } = allRows()
  await database.sites.bulkPut(sites)
  await database.inspections.bulkPut(inspections)
  await database.findings.bulkPut(findings.map((finding) => ({ ...finding, open: Number(finding.open) })))
}

/** Dexie has no joins. So this reads the inspections, and then all their sites and counts at once, in one transaction. */
export async function openScreen(trial: Trial, show: (lines: Line[]) => void): Promise<Screen> {
  const database = databaseOf(trial)
  const { sites, inspections, findings } = database
  async function read(): Promise<Line[]> {
    const shown = await inspections.orderBy('dueAt').limit(SHOWN).toArray()
    const [theirSites, counts] = await Promise.all([
      sites.bulkGet(shown.map(({ siteId }) => siteId)),
      Promise.all(shown.map(({ id }) => findings.where('[inspectionId+open]').equals([id, 1]).count())),
    ])
    return shown.map(({ title }, index) => ({ title, site: theirSites[index]!.name, openCount: counts[index]! }))
  }
  liveQuery(() => database.transaction('r', sites, inspections, findings, read)).subscribe(show)
  return { closing: closingWith((id, open) => findings.update(id, { open: Number(open) })) }
}
