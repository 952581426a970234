import { dequal } from 'dequal/lite'
import { changedFields, fingerprint, isSameId, type Model, type ServerId } from '../model/index.js'
import {
  type Draft,
  ownDeletion,
  type ServerCopy,
  type StoredOperation,
  type StoredRow,
  THIS_COMMIT,
} from '../storage/index.js'
import { advance, isAction } from './advance.js'
import { sentBy } from './authorship.js'
import type { SeenCopy } from './copy-of-item.js'
import { fileRulesOf } from './file-rules-port.js'
import { takeId } from './identities.js'
import { lastWriteAfter } from './lagging-reads.js'
import { hasSentValue } from './merging.js'
import type { OperationContext } from './operation-context.js'
import { saveWithReplay, touchedFields, withOperation } from './replay.js'
import { type WriteResult, withWriteResult } from './write-result.js'

/** What is known of a row whose operation the server has applied. */
export interface Evidence extends Omit<WriteResult, 'latest' | 'reusesId'> {
  id?: ServerId
  seen?: SeenCopy
  /** The user or `findCreated` named the id, so a row that already has it is this row. */
  adopted?: boolean
  /** The files of the copy in `seen` have been compared with those that were sent. */
  hasSameFiles?: boolean
  /** The row in the answer to a file's own request. It shows only whether the server has taken the file. */
  afterUpload?: Pick<ServerCopy, 'raw'>
}

/**
 * Whether the copy in the evidence can be stored. There must be one, and no different copy may have been stored since
 * its request started, because that one could be newer.
 */
export async function isConclusive(
  draft: Draft,
  { model, row }: OperationContext,
  { id, seen }: Evidence,
): Promise<boolean> {
  if (!seen || id === undefined) return false
  await draft.loadIds(model.name, [id])
  const known = draft.withId(model.name, id) ?? row
  return known.stamp <= seen.stamp || dequal(known.copy?.raw, seen.copy === 'gone' ? undefined : seen.copy.raw)
}

/** Stores the server's id, version and copy, and ends the operation unless it has files left to send. */
export async function confirm(draft: Draft, context: OperationContext, evidence: Evidence, now: number): Promise<void> {
  const { model, row: stored, operation } = context
  const ended = (): StoredRow => withOperation(stored, advance(model, operation, { type: 'accepted' }))
  const heard = { stamp: THIS_COMMIT, withheld: false }
  const hasCrossed = stored.stamp > (operation.stamp ?? THIS_COMMIT)

  if (operation.kind === 'delete') {
    draft.putDocument(ownDeletion(stored.key), lastWriteAfter(model, stored.copy?.notes?.lastWrite, stored.copy, now))
    const tombstone = { ...heard, copy: undefined, deletedAt: now, stale: hasCrossed && !!stored.copy }
    return saveWithReplay(draft, model, { ...ended(), ...tombstone })
  }
  if (operation.kind === 'create' && operation.change.mode === 'send-only') {
    return saveWithReplay(draft, model, { ...ended(), id: stored.copy && stored.id })
  }

  const seen = (await isConclusive(draft, context, evidence)) ? evidence.seen?.copy : undefined
  const hasNewId = operation.kind === 'create' || (evidence.id !== undefined && !isSameId(evidence.id, stored.id))
  const id = evidence.id ?? stored.id
  if (hasNewId && id !== undefined) await draft.loadIds(model.name, [id])
  const reusesId = hasNewId && id !== undefined && draft.withId(model.name, id)?.deletedAt !== undefined
  const placed = hasNewId ? await takeId(draft, context, evidence, now) : stored
  // A 404 straight after a write means that the server's reads lag, not that the row was deleted.
  const latest = seen === 'gone' ? undefined : seen
  const step = endStep(draft, { model, row: placed, operation }, now, evidence.answered ?? evidence.afterUpload)
  const isExact = evidence.hasSameFiles || (evidence.version !== undefined && evidence.version === latest?.version)
  const sent =
    (latest && fileRulesOf(model)?.withServerNames(step, latest, isExact ? latest : evidence.answered)) ?? step
  // A pull that overlapped the write may have stored the write's effect. Then the stored copy is not the one from
  // before the write.
  const isOldCopy = !hasCrossed || lacksEffect(model, stored, sent.operation)
  const next = withWriteResult(sent, { ...evidence, reusesId, latest }, isOldCopy ? stored.copy : undefined, now)
  saveWithReplay(draft, model, { ...next, ...heard, deletedAt: next.copy ? undefined : placed.deletedAt })
}

/**
 * Ends the step that the server has applied. The result's `operation` is what that step sent. In its `row`, the operation
 * is confirmed, or goes on with the files that are left. `answered` is the row in the answer to the request.
 */
export function endStep(
  draft: Draft,
  context: OperationContext,
  now: number,
  answered?: Pick<ServerCopy, 'raw'>,
): OperationContext {
  const { model, row, operation } = context
  const continued = fileRulesOf(model)?.withFilesLeft(draft, context, now, answered)
  return continued ?? { ...context, row: withOperation(row, advance(model, operation, { type: 'accepted' })) }
}

/** Whether the stored copy is surely from before the write, although it came while the write was under way. */
function lacksEffect(model: Model, { copy }: StoredRow, operation: StoredOperation): boolean {
  const { data = {} } = copy ?? {}
  const news = changedFields(model, operation.change.base ?? {}, data)
  if (news.length === 0 || operation.progress.request?.sentOn === fingerprint(data)) return true
  // Where the server has checked that an edit came straight after its base, any other copy is from after the edit.
  const isChecked = !isAction(operation.kind) && model.remote.versions === 'checked'
  const touched = isChecked ? [] : touchedFields(model, operation)
  const { values } = sentBy(model, operation)
  return (
    touched.some((field) => !news.includes(field)) &&
    !touched.some((field) => news.includes(field) && hasSentValue(model, data, values, field))
  )
}
