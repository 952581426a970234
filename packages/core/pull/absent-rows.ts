import type { ServerId } from '../model/index.js'
import { havingParams } from '../query/index.js'
import { all, forgetKeptItemsBefore, listingProgress, notCheckedBetween, selectUnmentioned } from '../storage/index.js'
import type { Listing, PullRun } from './pull-run.js'

/** A row that exists but is not listed, such as an archived one, is read again only this often. */
const CHECK_EVERY_MS = 24 * 60 * 60 * 1000

/** Removes, reads or keeps the stored rows that a complete listing did not include, as `remote.unlisted` says. */
export async function checkAbsentRows(run: PullRun, listing: Listing): Promise<void> {
  const { journal } = run.services
  const { model, params } = run.scope
  if (model.remote.unlisted !== 'keep') await removeOrCheck(run, listing)
  await journal.write((draft) => {
    if (listing.isStored) draft.putDocument(listingProgress(model.name, params), undefined)
    const isOfEverything = model.remote.hasFeed && Object.keys(params).length === 0
    if (isOfEverything) draft.run('settings', forgetKeptItemsBefore(model.name, listing.startStamp))
  })
}

async function removeOrCheck({ services, scope, reader }: PullRun, listing: Listing): Promise<void> {
  const { journal, now } = services
  const { model, params, full } = scope
  const removes = model.remote.unlisted === 'remove' && !listing.isUnsure
  // Only rows that match the listing's parameters count as absent. After an expired cursor any row may have been
  // deleted, so rows that lack a parameter's field count too.
  const expected = havingParams(params, listing.isRelisting)
  const isDue = full || removes || listing.isRelisting ? [] : [notCheckedBetween(now() - CHECK_EVERY_MS, now())]
  const [rows = []] = await journal.read(selectUnmentioned(model.name, listing.startStamp, all([expected, ...isDue])))

  if (removes) {
    const missing = rows.filter(({ isQueued }) => !isQueued).map(({ id }) => id as ServerId)
    if (missing.length > 0) await reader.store({ items: [], deleted: [], missing, stamp: listing.startStamp })
    return
  }
  await reader.readEach(
    rows.map(({ id }) => id as ServerId),
    async (draft, id) => {
      await draft.loadIds(model.name, [id])
      const row = draft.withId(model.name, id)
      if (row?.copy && !row.stale)
        draft.put({ ...row, copy: { ...row.copy, notes: { ...row.copy.notes, checkedAt: now() } } })
    },
  )
}
