import { dequal } from 'dequal/lite'
import { changedFields } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import { loadRefTargets } from '../collections/refs.js'
import type { ServerId } from '../identity.js'
import { resembles } from '../pull/echoes.js'
import { copyOf } from '../pull/items.js'
import type { RowReading } from '../pull/read-row.js'
import type { Draft } from '../storage/draft.js'
import { type ServerCopy, type StoredOperation, type StoredRow, THIS_COMMIT } from '../storage/records.js'
import { advance, isAction } from './advance.js'
import { afterCleanConfirm, touchedFields } from './bases.js'
import { evict, merged } from './identities.js'
import { isConditional } from './reconcile.js'
import { applied, save, withOperation } from './replay.js'
import type { Subject } from './subject.js'

/** What is known of a row whose operation the server has applied. */
export interface Evidence {
  id?: ServerId
  /** The row as the server gave it, and the stamp of the request that brought it. */
  seen?: { copy: ServerCopy | 'gone'; stamp: number }
  /** `seen` is the answer to the write itself, so that nobody can have written in between. */
  direct?: boolean
  /** The user or `findCreated` named the id, so a row that already has it is this row. */
  adopted?: boolean
}

/** A row that fails the schema counts as not seen. */
export async function seenIn(draft: Draft, model: Model, { found, stamp }: RowReading): Promise<Evidence['seen']> {
  if (!found || found === 'gone') return found && { copy: found, stamp }
  await loadRefTargets(draft, model, [found.fields])
  const copy = await copyOf(draft, model, found).catch(() => undefined)
  return copy && { copy, stamp }
}

/** Whether the evidence can be stored: it has the row, and nothing that may be newer came while it was under way. */
export async function isConclusive(draft: Draft, { model, row }: Subject, { id, seen }: Evidence): Promise<boolean> {
  if (!seen || id === undefined) return false
  await draft.loadIds(model.name, [id])
  const known = draft.withId(model.name, id) ?? row
  return known.stamp <= seen.stamp || dequal(known.copy?.raw, seen.copy === 'gone' ? undefined : seen.copy.raw)
}

/** Stores the server's id, version and copy, and ends the operation. */
export async function confirm(draft: Draft, subject: Subject, evidence: Evidence, now: number): Promise<void> {
  const { model, row: stored, operation } = subject
  const ended = advance(model, operation, { type: 'accepted' })
  const heard = { stamp: THIS_COMMIT, withheld: false }
  const tombstone = { ...heard, copy: undefined, deletedAt: now }

  if (operation.kind === 'delete') {
    const stale = stored.stamp > (operation.stamp ?? THIS_COMMIT) && !!stored.copy
    return save(draft, model, { ...withOperation(stored, ended), ...tombstone, stale })
  }
  if (operation.kind === 'create' && operation.change.mode === 'send-only') {
    return save(draft, model, { ...withOperation(stored, ended), id: stored.copy && stored.id })
  }

  const seen = (await isConclusive(draft, subject, evidence)) ? evidence.seen?.copy : undefined
  const placed = operation.kind === 'create' ? await takeId(draft, subject, evidence, now) : stored
  const row = withOperation(placed, ended)
  // A server that cannot yet read back what it has just made has not deleted it.
  if (seen === 'gone' && operation.kind !== 'create') return save(draft, model, { ...row, ...tombstone, stale: false })

  const copy = typeof seen === 'object' ? seen : guessedCopy(model, row, operation)
  const next = { ...row, ...heard, copy, stale: copy !== seen, deletedAt: copy ? undefined : row.deletedAt }
  const isClean = copy === seen && evidence.direct && !operation.change.merged && isGuarded(model, operation)
  save(draft, model, isClean && copy ? afterCleanConfirm(model, next, operation, copy.data) : next)
}

/** Whether the server applied it to the very copy that it was made on. */
function isGuarded(model: Model, { kind }: StoredOperation): boolean {
  return kind === 'create' || isConditional(model, kind)
}

/** Until the row can be read, the best knowledge is what the write must have made of it. */
function guessedCopy(model: Model, row: StoredRow, operation: StoredOperation): ServerCopy | undefined {
  const data = mayHold(model, row, operation) ? row.copy?.data : applied(model, operation, row.copy?.data)
  return data && { raw: row.copy?.raw, data }
}

/** Whether a pull may have brought the write's effect already, and perhaps a later edit on top of it. */
function mayHold(model: Model, { copy }: StoredRow, operation: StoredOperation): boolean {
  const { kind, change, progress } = operation
  if (!copy || kind === 'create') return !!copy
  const news = changedFields(model, change.base ?? {}, copy.data)
  // The server has checked that the write came straight after its base, so any other copy is from after the write.
  if (isConditional(model, kind) && model.remote.versions === 'checked') return news.length > 0
  // An action must not show twice.
  if (!isAction(kind) || !progress.maybeApplied) return false
  return touchedFields(model, operation).some((field) => news.includes(field))
}

/** Gives a new row its id, which a pull, a reference or a row that is long gone may hold already. */
async function takeId(
  draft: Draft,
  { model, row, operation }: Subject,
  { id = row.id, adopted }: Evidence,
  now: number,
): Promise<StoredRow> {
  if (id !== undefined) await draft.loadIds(model.name, [id])
  const holder = id === undefined ? undefined : draft.withId(model.name, id)
  const placed = { id, createdStamp: THIS_COMMIT }
  if (!holder || holder.key === row.key) return { ...row, ...placed }

  const isOlder =
    holder.stamp <= (operation.stamp ?? 0) && !!holder.copy && !resembles(model, operation, holder.copy.data, 'closely')
  if (holder.deletedAt !== undefined || (isOlder && !adopted)) {
    evict(draft, model, holder, now)
    return { ...row, ...placed }
  }
  return { ...(await merged(draft, model, row, holder)), ...placed, copy: holder.copy }
}
