import type * as TanStack from 'tanstack-db-newest'
import type { Finding, Inspection, Site } from '../../inspections.js'
import { closingWith, type Line, type Screen, SHOWN } from './peer.js'

type CollectionOf<Row extends object> = TanStack.Collection<Row, string, any>

export interface Collections {
  sites: CollectionOf<Site>
  inspections: CollectionOf<Inspection>
  findings: CollectionOf<Finding>
}

/** One live query, for either version of TanStack DB. Its includes read only the rows of the shown inspections. */
export async function watchScreen(
  library: typeof TanStack,
  { sites, inspections, findings }: Collections,
  show: (lines: Line[]) => void,
): Promise<Screen> {
  const { BasicIndex, BTreeIndex, createLiveQueryCollection, eq, toArray } = library
  inspections.createIndex((row) => row.dueAt, { indexType: BTreeIndex })
  sites.createIndex((row) => row.id, { indexType: BasicIndex })
  findings.createIndex((row) => row.inspectionId, { indexType: BasicIndex })

  const screen = createLiveQueryCollection((query) =>
    query
      .from({ inspection: inspections })
      .orderBy(({ inspection }) => inspection.dueAt)
      .limit(SHOWN)
      .select(({ inspection }) => ({
        title: inspection.title,
        siteNames: toArray(
          query
            .from({ site: sites })
            .where(({ site }) => eq(site.id, inspection.siteId))
            .select(({ site }) => site.name),
        ),
        openIds: toArray(
          query
            .from({ finding: findings })
            .where(({ finding }) => eq(finding.inspectionId, inspection.id))
            .where(({ finding }) => eq(finding.open, true))
            .select(({ finding }) => finding.id),
        ),
      })),
  )
  const showAll = (): void =>
    show(
      screen.toArray.map(({ title, siteNames, openIds }) => ({
        title,
        site: siteNames[0] ?? '',
        openCount: openIds.length,
      })),
    )
  await screen.preload()
  screen.subscribeChanges(showAll)
  showAll()
  return {
    closing: closingWith(
      (id, open) => findings.update(id, (draft) => void Object.assign(draft, { open })).isPersisted.promise,
    ),
  }
}
