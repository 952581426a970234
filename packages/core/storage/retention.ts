import type { Models } from '../model/index.js'
import { type DocumentRef, forgetDeletions, selectDocuments } from './documents.js'
import type { Draft } from './draft.js'
import { deleteMembers, type ListState, onlyIn } from './list-members-table.js'
import { THIS_COMMIT } from './records.js'
import { deletedBefore, forgetRecords } from './rows-table.js'
import { sql } from './sql.js'
import { STAMP } from './stamps-table.js'
import { collectionState, forgetListings, parseScopeName } from './sync-state.js'

/** How long a list that nobody opens is kept, and by default a tombstone. */
const RETENTION_MS = 30 * 24 * 60 * 60 * 1000

/**
 * Removes what has been kept for long enough. A row that other rows may refer to keeps its key and its id. A row of an
 * unused list stays if its stamp is `sparedFrom` or later.
 */
export async function removeExpired(
  draft: Draft,
  models: Models,
  now: number,
  tombstoneMs = RETENTION_MS,
  sparedFrom = THIS_COMMIT,
): Promise<void> {
  const before = now - RETENTION_MS
  const referable = [...models.values()].filter(({ referrers }) => referrers.length > 0).map(({ name }) => name)
  draft.run(
    'settings',
    ...forgetRecords(deletedBefore(now - tombstoneMs), referable),
    forgetDeletions(now - tombstoneMs),
    forgetListings(before),
  )
  await collectLists(draft, before, referable, sparedFrom)
}

/** Removes the lists not opened after `since`, and their rows unless another list or a pull also needs them. */
async function collectLists(draft: Draft, since: number, referable: string[], sparedFrom: number): Promise<void> {
  const [lists = [], scopes = []] = await draft.peek(selectDocuments('lists'), selectDocuments('sync_state'))
  const followed = scopes
    .map(({ name }) => parseScopeName(String(name)))
    .flatMap(([collection, feed]) => (feed ? [collection] : []))
  for (const { name } of lists.filter(({ value }) => JSON.parse(String(value)).openedAt < since)) {
    const document: DocumentRef<ListState> = { table: 'lists', name: String(name) }
    const state = await draft.document(document)
    if (!state || state.openedAt >= since) continue
    const isPulled =
      followed.includes(state.collection) || (await draft.document(collectionState(state.collection)))?.isPulled
    const rows = isPulled ? [] : forgetRecords(sql`${onlyIn(document.name)} AND ${STAMP} < ${sparedFrom}`, referable)
    draft.run('everything', ...rows, deleteMembers(document.name))
    draft.putDocument(document, undefined)
  }
}
