import {
  type Emit,
  editBetween,
  edited,
  fieldsOf,
  HoldfastError,
  type JsonObject,
  type Model,
  type Models,
  messageOf,
} from '../model/index.js'
import { createIndex, dropIndex, indexName, SELECT_DECLARED_INDEXES } from '../query/index.js'
import { saveWithReplay } from '../replica/index.js'
import {
  type Change,
  type CopyNotes,
  type Draft,
  FENCE,
  type Fence,
  inCollection,
  type ServerCopy,
  type StoredOperation,
  type StoredRow,
} from '../storage/index.js'

/** Throws `storage-newer` if a newer version of the app has migrated any collection's data. */
export function refuseNewerData(models: Models, { versions = {} }: Fence): void {
  for (const [name, version] of Object.entries(versions)) {
    if (version <= (models.get(name)?.migrations.length ?? version)) continue
    throw new HoldfastError(
      'storage-newer',
      `${name}: a newer version of the app has migrated this data. Reload or update the app.`,
    )
  }
}

/** Brings the data and the indexes in line with the collections as they are now declared. */
export async function upgrade(draft: Draft, models: Models, emit: Emit): Promise<void> {
  const [fence = {}, [indexes = []]] = await Promise.all([draft.document(FENCE), draft.peek(SELECT_DECLARED_INDEXES)])
  refuseNewerData(models, fence)

  const versions = new Map(Object.entries(fence.versions ?? {}))
  for (const model of models.values()) {
    const [from, to] = [versions.get(model.name) ?? 0, model.migrations.length]
    if (from === to) continue
    await migrate(draft, model, from).catch((cause) => {
      if (cause instanceof HoldfastError && cause.code.startsWith('storage-')) throw cause
      emit({ type: 'migration-failed', collection: model.name, from, to })
      throw new HoldfastError(
        'invalid-data',
        `${model.name}: the migration from version ${from} failed, and changed nothing. ${messageOf(cause)}`,
        { cause },
      )
    })
    draft.putDocument(FENCE, { ...fence, versions: Object.fromEntries(versions.set(model.name, to)) })
  }

  const unwanted = new Set(indexes.map(({ name }) => String(name)))
  for (const { name, indexes } of models.values()) {
    for (const fields of indexes)
      if (!unwanted.delete(indexName(name, fields))) draft.run('settings', createIndex(name, fields))
  }
  for (const name of unwanted) draft.run('settings', dropIndex(name))
}

/**
 * The copy's notes without `history` and `sent`, which a migration makes wrong by renaming fields or changing values.
 */
function notesWithoutFields({ notes }: ServerCopy): CopyNotes | undefined {
  return notes && { ...notes, history: undefined, sent: undefined }
}

async function migrate(draft: Draft, model: Model, from: number): Promise<void> {
  const steps = model.migrations.slice(from)
  const lift = (data: JsonObject): Promise<JsonObject> =>
    model.shape.fromJson(steps.reduce<unknown>((old, step) => step(old), structuredClone(data)))

  /**
   * A migration step takes a whole row. So an update is migrated as the rows before and after it, which are then
   * compared.
   */
  async function liftChange({ kind, change: old }: StoredOperation): Promise<Change> {
    // `replaced` holds the old fields' names and values.
    const change = { ...old, replaced: undefined }
    const base = change.base && (await lift(change.base))
    if (kind === 'create') return { ...change, base, payload: await lift(change.payload) }
    if (kind !== 'update' || !base || !change.base) return { ...change, base }
    return { ...change, base, ...editBetween(model, base, await lift(edited(change.base, change)), fieldsOf(change)) }
  }

  const holdsData = ({ collection, copy, operations }: StoredRow): boolean =>
    collection === model.name && (!!copy || operations.length > 0)
  for (const row of await draft.select(inCollection(model.name), holdsData)) {
    const copy = row.copy && { ...row.copy, data: await lift(row.copy.data), notes: notesWithoutFields(row.copy) }
    const lifted = row.operations.map(async (operation) => ({
      ...operation,
      revision: operation.revision + 1,
      change: await liftChange(operation),
    }))
    saveWithReplay(draft, model, { ...row, copy, operations: await Promise.all(lifted) })
  }
}
