import { edited, joinEdits } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import { refKeys } from '../collections/refs.js'
import { type Key, newId } from '../identity.js'
import type { JsonObject } from '../json.js'
import type { Draft } from '../storage/draft.js'
import type { Change, StoredOperation, StoredRow } from '../storage/records.js'
import { advance, tryAdvance } from './advance.js'
import { save, withOperation } from './replay.js'

/** A checked write, on its way into the outbox. */
export interface Entry {
  kind: string
  change: Change
  /** The fields that it sets, in which its references are found. */
  sets: JsonObject
  now: number
  attendedUntil?: number
}

/** Adds a write to its row, and returns the operation that carries it: a new one, or one that it joined. */
export async function enqueue(draft: Draft, model: Model, row: StoredRow, entry: Entry): Promise<StoredOperation> {
  const refs = refKeys(model, entry.sets).filter((key) => key !== row.key)
  const waitsForCreate = refs.length > 0 && (await sealTargets(draft, refs))

  const last = row.operations.at(-1)
  const joined = last && entry.change.mode === 'optimistic' && join(model, row, last, entry, waitsForCreate)
  if (joined) {
    save(draft, model, withOperation(row, withRefs(joined, refs)))
    if (joined.state !== 'discarded' || joined.kind === 'create') return joined
  }

  const operation = withRefs(newOperation(draft, model, entry), refs)
  const earlier = joined ? row.operations.slice(0, -1) : row.operations
  if (joined) operation.change = { ...entry.change, base: joined.change.base }
  save(draft, model, { ...row, operations: [...earlier, operation] })
  return operation
}

export function withRefs(operation: StoredOperation, keys: Key[]): StoredOperation {
  return keys.length === 0 ? operation : { ...operation, refs: [...new Set([...(operation.refs ?? []), ...keys])] }
}

/** Keeps later writes from folding across these references. Tells whether one names a row that is still to be made. */
export async function sealTargets(draft: Draft, keys: Key[]): Promise<boolean> {
  let waitsForCreate = false
  for (const key of keys) {
    const target = await draft.row(key)
    const last = target?.operations.at(-1)
    if (!target || !last) continue
    waitsForCreate ||= target.operations.some(({ kind }) => kind === 'create')
    if (!last.change.sealed) draft.put(withOperation(target, { ...last, change: { ...last.change, sealed: true } }))
  }
  return waitsForCreate
}

/** The row's last operation once it has taken this write in, or made way for it. */
function join(
  model: Model,
  row: StoredRow,
  last: StoredOperation,
  { kind, change }: Entry,
  waitsForCreate: boolean,
): StoredOperation | undefined {
  if (last.change.mode !== 'optimistic' || (last.kind !== 'create' && last.kind !== 'update')) return undefined
  const { sealed } = last.change
  const isRejected = last.state === 'failed'
  const folded = model.coalesce && !sealed ? tryAdvance(model, last, { type: 'folded' }) : undefined

  if (kind === 'delete') {
    // A row that the server may have made cannot be deleted by forgetting it.
    const isUnborn = last.kind === 'create' && !row.copy && !last.progress.maybeApplied
    const isVoid = last.kind === 'create' ? isUnborn && (isRejected || folded) : isRejected
    return isVoid ? advance(model, last, { type: 'discarded' }) : undefined
  }
  if (kind !== 'update') return undefined

  // Moving a reference back in the order could leave two operations waiting for each other.
  const couldDeadlock = waitsForCreate && (sealed || last.lane !== undefined)
  const mayFold = !waitsForCreate && last.lane === undefined
  const open = isRejected ? !couldDeadlock && tryAdvance(model, last, { type: 'amended' }) : mayFold && folded
  if (!open) return undefined
  const edit =
    last.kind === 'create' ? { payload: edited(last.change.payload, change) } : joinEdits(last.change, change)
  return { ...open, change: { ...last.change, ...edit, rebuffed: undefined } }
}

function newOperation(draft: Draft, model: Model, { kind, change, sets, now, attendedUntil }: Entry): StoredOperation {
  const { name, sendInOrder } = model
  const laneValue = sendInOrder === true || (sendInOrder && ({ ...change.base, ...sets }[sendInOrder] ?? null))
  return {
    id: newId(),
    seq: draft.nextSeq(),
    revision: 1,
    kind,
    state: 'ready',
    createdAt: now,
    lane: sendInOrder && JSON.stringify([name, laneValue]),
    change,
    progress: { attempts: 0, attendedUntil },
  }
}
