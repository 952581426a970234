import { dequal } from 'dequal/lite'
import { changedFields, type Model } from '../model/index.js'
import {
  type Draft,
  foreignDeletion,
  type LastWrite,
  ownDeletion,
  type ServerCopy,
  STATUS_OF_STATE,
  type StoredOperation,
  type StoredRow,
  THIS_COMMIT,
} from '../storage/index.js'
import { advance, isAction, isInDoubt } from './advance.js'
import { isSummaryOf, withCopy } from './authorship.js'
import {
  isWithin,
  lagsBehind,
  lastWriteAfter,
  NOT_FOUND_MS,
  OLD_COPY_MS,
  withDisplacedResult,
} from './lagging-reads.js'
import { deleteRuleKeys } from './referrers.js'
import { saveWithReplay } from './replay.js'
import { mayBeDueToLag, reviewProblem } from './review.js'

/** `deleted`: a change feed or the answer to a write says so. `missing`: a read got 404, perhaps from a replica. */
export type ServerState = ServerCopy | 'deleted' | 'missing'

/**
 * Replaces the server's copy of one row, unless what is stored may be newer. Then the row is marked to be read again.
 * `stamp` and `askedAt` are from when the request started. Returns 'lagging' if the read is from before this device's own write.
 */
export async function storeServerCopy(
  draft: Draft,
  model: Model,
  row: StoredRow,
  news: ServerState,
  stamp: number,
  now: number,
  askedAt = now,
): Promise<'lagging' | undefined> {
  // The server may have read the row as soon as it was asked, however long its answer has taken since.
  const lagMs = OLD_COPY_MS + Math.max(now - askedAt, 0)
  const copy = typeof news === 'object' ? news : undefined
  const isJustDeleted = !!copy && isWithin(lagMs, row.deletedAt, now)
  const lastWrite = isJustDeleted ? await lastWriteOfDeleted(draft, row) : row.copy?.notes?.lastWrite
  const lags = copy
    ? lagsBehind(model, lastWrite, row.copy, copy, now, lagMs) || predatesDeletion(draft, model, row, copy, now, lagMs)
    : isWithin(NOT_FOUND_MS, news === 'missing' ? lastWrite?.at : lastWrite?.reusedIdAt, now)
  saveWithReplay(draft, model, lags ? { ...row, stale: true } : withNews(model, row, news, stamp, now))
  return lags ? 'lagging' : undefined
}

/** Stores that a write has found its row deleted. Reads may still show the row for a while. */
export async function storeGone(draft: Draft, model: Model, row: StoredRow, stamp: number, now: number): Promise<void> {
  const { key, copy } = row
  if (copy) draft.putDocument(foreignDeletion(key), lastWriteAfter(model, copy.notes?.lastWrite, copy, now))
  await storeServerCopy(draft, model, row, 'deleted', stamp, now)
}

async function lastWriteOfDeleted(draft: Draft, { key, operations }: StoredRow): Promise<LastWrite | undefined> {
  const own = await draft.document(ownDeletion(key))
  const foreign = await draft.document(foreignDeletion(key))
  if (!foreign || foreign.at <= (own?.at ?? 0)) return own
  // With queued operations, a read of the last copy is believed. They are then sent again, and the answer shows whether
  // the row is there.
  return operations.length > 0 ? { ...foreign, replaced: foreign.replaced.slice(0, -1) } : foreign
}

/**
 * Whether the copy still refers to a row that was deleted a moment ago, although `onDelete` says that the server has
 * changed or deleted this row with it. Making the copy has loaded its targets.
 */
function predatesDeletion(
  draft: Draft,
  model: Model,
  row: StoredRow,
  copy: ServerCopy,
  now: number,
  lagMs: number,
): boolean {
  if (model.refs.length === 0) return false
  // Queued operations must not wait for a read that confirms what is stored, since the server's answer will settle them.
  const known = row.operations.length > 0 ? (deleteRuleKeys(model, row.copy?.data ?? copy.data) ?? []) : []
  const isJustDeleted = (target: StoredRow | undefined): boolean =>
    !target?.copy && isWithin(lagMs, target?.deletedAt, now)
  // A target with queued operations is taken to be back on the word of one read, which may have lagged too.
  const isGone = (target: StoredRow | undefined): boolean =>
    isJustDeleted(target) || (isJustDeleted(row) && !!target?.operations.length)
  return !!deleteRuleKeys(model, copy.data)?.some((key) => !known.includes(key) && isGone(draft.loaded(key)))
}

function withNews(model: Model, row: StoredRow, news: ServerState, stamp: number, now: number): StoredRow {
  const copy = typeof news === 'object' ? withKnownParts(row.copy, news) : undefined
  const isSame = dequal(row.copy?.raw, copy?.raw) && !!row.copy === !!copy
  // While an action is in doubt, a new copy may already include its effect. Replaying it could then show the effect
  // twice, so the copy is not stored and the row is marked stale.
  const [first] = row.operations
  const isMurky = !isSame && !!copy && !!first && isAction(first.kind) && isInDoubt(first)
  // A 404 is expected for a create that is not confirmed, and does not show that anyone has deleted its row.
  if (news === 'missing' && !row.copy && first?.kind === 'create')
    return { ...row, stale: !!row.stale && mayBeDueToLag(first, now) }
  // A guess holds the details that the write has sent, and a list cannot show whether those have arrived.
  if (copy?.notes?.hasOldDetails && row.copy?.notes?.isGuess) return { ...row, stale: true, stamp: THIS_COMMIT }
  if (isMurky) return { ...row, stale: true, stamp: THIS_COMMIT }
  // The stored row changed after this request started, so it may be newer. For a stale row, equal `raw` values prove
  // nothing, since its data may be a guess.
  if (row.stamp > stamp && (!isSame || row.stale)) return { ...row, stale: true }

  const operations = row.operations.map((operation) =>
    operation.kind === 'delete' ? withProof(model, row, operation, news) : operation,
  )
  const heard = {
    ...row,
    copy: row.copy && copy ? withDisplacedResult(model, row.copy, copy, now) : row.copy,
    operations,
    stale: !!row.stale && isSame && !!first && mayBeDueToLag(first, now),
    stamp: THIS_COMMIT,
  }
  // An id that a rename gave up may now belong to a new row.
  const next: StoredRow = copy
    ? withCopy(model, { ...heard, deletedAt: undefined, aliasOf: undefined }, copy)
    : { ...heard, copy: undefined, deletedAt: row.deletedAt ?? now, withheld: false }
  if (!first || (isSame && row.copy?.version === copy?.version && !row.copy?.notes?.isGuess)) return next

  const showsOther = !dequal(row.copy?.data, copy?.data)
  const reviewed = showsOther
    ? next.operations.map((operation) => withNewSide(model, operation, copy))
    : next.operations
  return reviewProblem(model, { ...next, operations: reviewed }, now)
}

/**
 * A list may leave out a row's version and some fields. If `copy` matches the stored copy, keep those parts from `old`.
 */
function withKnownParts(old: ServerCopy | undefined, copy: ServerCopy): ServerCopy {
  if (!old || old.notes?.isGuess) return copy
  const { isWhole, hasOldDetails, bigIntegers } = (copy.notes?.isWhole ? copy.notes : old.notes) ?? {}
  const notes =
    old.notes || copy.notes
      ? { isWhole, hasOldDetails, bigIntegers: bigIntegers ?? copy.notes?.bigIntegers }
      : undefined
  if (dequal(old.raw, copy.raw)) return { ...copy, version: copy.version ?? old.version, notes }
  const isSameVersion = old.version !== undefined && old.version === copy.version
  return isSameVersion && !copy.notes?.isWhole && isSummaryOf(copy, old) ? { ...old, notes } : copy
}

/**
 * A 404 from a read does not prove that the row is deleted, so a queued delete is marked `unproved` and is still sent,
 * under the version that it was made on. Any other news clears the mark.
 */
function withProof(model: Model, { copy }: StoredRow, operation: StoredOperation, news: ServerState): StoredOperation {
  const { change } = operation
  if (news !== 'missing')
    return change.unproved ? { ...operation, change: { ...change, unproved: undefined } } : operation
  if (!copy) return operation
  const isItsBase = changedFields(model, change.base ?? {}, copy.data).length === 0
  return { ...operation, change: { ...change, unproved: { version: isItsBase ? copy.version : undefined } } }
}

/**
 * Updates an operation after the server's copy has changed. A conflict gets a new `revision`, so that a decision about
 * the old copy is refused. A rejected write is only stored again, which notifies those who watch the problems.
 */
function withNewSide(model: Model, operation: StoredOperation, copy: ServerCopy | undefined): StoredOperation {
  if (operation.state === 'failed') return { ...operation }
  if (STATUS_OF_STATE[operation.state] !== 'conflict') return operation
  const changed = { ...operation, revision: operation.revision + 1 }
  return copy ? changed : advance(model, changed, { type: 'diverged', reason: 'deleted' })
}
