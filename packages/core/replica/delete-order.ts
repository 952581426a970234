import { type Key, type Models, modelNamed } from '../model/index.js'
import { type Draft, type StoredOperation, type StoredRow, UNSAVED } from '../storage/index.js'
import { sealTargets } from './amend.js'
import { type Referrers, refsWithRule } from './referrers.js'
import { refKeys } from './refs.js'
import { withOperation } from './replay.js'

const isNewDelete = ({ kind, seq }: StoredOperation): boolean => kind === 'delete' && seq >= UNSAVED

/**
 * Makes each new delete wait for the queued operations of the rows that the server will delete with it, and of the rows
 * that refer to those. For example, a task that was moved out of a project must reach its new project first.
 */
export async function orderDeletes(
  draft: Draft,
  models: Models,
  referrers: Referrers,
  changed: StoredRow[],
): Promise<void> {
  const cascades = ({ collection }: StoredRow): boolean =>
    modelNamed(models, collection).referrers.some(({ ref }) => ref.onDelete === 'cascade')
  const roots = changed.filter((row) => row.operations.some(isNewDelete) && cascades(row))
  // This loads the rows of all the deletes together, so that each one's own walk needs no further read.
  if (roots.length > 1) await queuedBelow(models, referrers, roots)

  for (const root of roots) {
    const keys = await queuedBelow(models, referrers, [root])
    if (keys.length === 0) continue
    await sealTargets(draft, keys)
    const row = draft.loaded(root.key) as StoredRow
    draft.put(withOperation(row, { ...(row.operations.findLast(isNewDelete) as StoredOperation), refs: keys }))
  }
}

/** The keys of the rows with queued operations that the deletion of `roots` reaches. */
async function queuedBelow(models: Models, referrers: Referrers, roots: StoredRow[]): Promise<Key[]> {
  const doomed = new Set(roots.map(({ key }) => key))
  const queued = new Set<Key>()
  for (let level = roots; level.length > 0; ) {
    const below: StoredRow[] = []
    for (const row of await referrers.of(level)) {
      if (doomed.has(row.key)) continue
      const cascading = refsWithRule(modelNamed(models, row.collection), 'cascade')
      const versions = [row.copy?.data ?? {}, ...row.operations.map(({ change }) => change.payload)]
      const isDoomed = versions.some((data) => refKeys(cascading, data).some((key) => doomed.has(key)))
      // The `refs` of a delete are the rows that it waits for. It does not need them to exist.
      const refersToDoomed = row.operations.some(
        ({ kind, refs }) => kind !== 'delete' && refs?.some((key) => doomed.has(key)),
      )
      if (refersToDoomed || (isDoomed && row.operations.length > 0)) queued.add(row.key)
      if (isDoomed) below.push(row)
    }
    for (const { key } of below) doomed.add(key)
    level = below
  }
  return [...queued]
}
