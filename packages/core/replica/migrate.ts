import { dequal } from 'dequal/lite'
import {
  editBetween,
  edited,
  fieldsOf,
  isServerId,
  type JsonObject,
  type Key,
  type Model,
  type Ref,
  withFilesOf,
  withoutFiles,
} from '../model/index.js'
import { type Draft, inCollection, type StoredOperation, type StoredRow } from '../storage/index.js'
import { withCurrentRefs } from './amend.js'
import { deleteRuleKeys } from './referrers.js'
import { keyOfId, mapTargets } from './refs.js'
import { saveWithReplay } from './replay.js'

/** Turns a whole row from the form in which it was stored into the form that is now declared. */
type Lift = (data: JsonObject) => Promise<JsonObject>

/**
 * Brings a collection's rows, server copies and queued writes in line with its declaration. They were stored at data
 * version `from`, with keys in `oldRefs`.
 */
export async function migrate(draft: Draft, model: Model, from: number, oldRefs: Ref[]): Promise<void> {
  const holdsData = ({ collection, copy, operations }: StoredRow): boolean =>
    collection === model.name && (!!copy || operations.length > 0)
  const keys = (await draft.select(inCollection(model.name), holdsData)).map(({ key }) => key)
  if (keys.length === 0) return

  const steps = model.migrations.slice(from)
  const relink = await relinker(draft, oldRefs, model.refs)
  const lift: Lift = async (data) => {
    if (steps.length === 0) return relink(data)
    const stepped = steps.reduce<unknown>((old, step) => step(old), structuredClone(withoutFiles(data)))
    return withFilesOf(await model.shape.fromJson(relink(stepped as JsonObject)), data)
  }

  for (const key of keys) {
    const row = draft.loaded(key) as StoredRow
    const data = row.copy && (await lift(row.copy.data))
    const operations = await Promise.all(row.operations.map((operation) => liftOperation(model, operation, lift)))
    const refs = data && deleteRuleKeys(model, data)
    const isSame =
      data === row.copy?.data && operations.every((operation, index) => operation === row.operations[index])
    if (isSame && !refs && !row.refs) continue
    // These notes hold the old fields' names and values.
    const notes = isSame
      ? row.copy?.notes
      : row.copy?.notes && { ...row.copy.notes, history: undefined, sent: undefined, foreignParts: undefined }
    saveWithReplay(draft, model, { ...row, refs, operations, copy: row.copy && data && { ...row.copy, data, notes } })
  }
}

/** A migration step takes a whole row. So an update is migrated as the rows before and after it, which are then compared. */
async function liftOperation(model: Model, operation: StoredOperation, lift: Lift): Promise<StoredOperation> {
  const { kind, change, revision } = operation
  const base = change.base && (await lift(change.base))
  let lifted = { ...change, base }
  if (kind === 'create') lifted.payload = await lift(change.payload)
  if (kind === 'update' && base && change.base) {
    lifted = { ...lifted, ...editBetween(model, base, await lift(edited(change.base, change)), fieldsOf(change)) }
  }
  const next = { ...operation, revision: revision + 1, change: { ...lifted, replaced: undefined } }
  const linked = kind === 'create' || kind === 'update' ? withCurrentRefs(model, next) : next
  const facts = ({ change, refs }: StoredOperation): unknown[] => [change.base, change.payload, change.removed, refs]
  return dequal(facts(linked), facts(operation)) ? operation : linked
}

/**
 * Returns a function that turns keys into ids where a reference is no longer declared, and ids into keys where one is
 * new. A database of format 1 does not say which references it had, so a value that is already a key is left alone.
 */
async function relinker(draft: Draft, oldRefs: Ref[], refs: Ref[]): Promise<(data: JsonObject) => JsonObject> {
  const missingFrom = (others: Ref[]) => (ref: Ref) =>
    !others.some(({ path, to }) => path === ref.path && to === ref.to)
  const [removed, added] = [oldRefs.filter(missingFrom(refs)), refs.filter(missingFrom(oldRefs))]
  await draft.load([...new Set([...removed, ...added].map(({ to }) => to))].map(inCollection))

  const rowIn = ({ to }: Ref, key: unknown): StoredRow | undefined => {
    const row = draft.loaded(key as Key)
    return row?.collection === to ? row : undefined
  }
  const toIds = (data: JsonObject, ref: Ref): JsonObject => mapTargets(ref, data, (key) => rowIn(ref, key)?.id ?? key)
  const toKeys = (data: JsonObject, ref: Ref): JsonObject =>
    mapTargets(ref, data, (id) => {
      const row = rowIn(ref, id)
      return row ? (row.aliasOf ?? id) : isServerId(id) ? keyOfId(draft, ref.to, id) : id
    })
  return (data) => added.reduce(toKeys, removed.reduce(toIds, data))
}
