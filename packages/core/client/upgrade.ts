import { dequal } from 'dequal/lite'
import { type Emit, HoldfastError, type Model, type Models, messageOf, type Ref } from '../model/index.js'
import { createIndex, dropIndex, indexName, SELECT_DECLARED_INDEXES } from '../query/index.js'
import { migrate } from '../replica/index.js'
import { type Draft, FENCE, type Fence } from '../storage/index.js'

/** Throws `storage-newer` if a newer version of the app has migrated any collection's data. */
export function refuseNewerData(models: Models, { dataVersions = {} }: Fence): void {
  for (const [name, version] of Object.entries(dataVersions)) {
    if (version <= (models.get(name)?.migrations.length ?? version)) continue
    throw new HoldfastError(
      'storage-newer',
      `${name}: a newer version of the app has migrated this data. Reload or update the app.`,
    )
  }
}

/**
 * Throws `storage-newer` if another version of the app has opened the database with other references. This one would
 * store ids where that one expects keys, or the other way round.
 */
export function refuseOtherRefs(models: Models, fence: Fence): void {
  for (const model of models.values()) {
    if (isSameRefs(storedRefs(fence, model), model.refs)) continue
    throw new HoldfastError(
      'storage-newer',
      `${model.name}: another version of the app has changed this collection's refs. Reload or update the app.`,
    )
  }
}

function storedRefs({ refs = {} }: Fence, { name }: Model): Ref[] {
  return (Object.hasOwn(refs, name) && refs[name]) || []
}

function isSameRefs(one: Ref[], other: Ref[]): boolean {
  const describe = (refs: Ref[]): string[] =>
    refs.map(({ path, to, onDelete }) => JSON.stringify([path, to, onDelete])).sort()
  return dequal(describe(one), describe(other))
}

/** Brings the data and the indexes in line with the collections as they are now declared. */
export async function upgrade(draft: Draft, models: Models, emit: Emit): Promise<void> {
  const [fence = {}, [indexes = []]] = await Promise.all([draft.document(FENCE), draft.peek(SELECT_DECLARED_INDEXES)])
  refuseNewerData(models, fence)

  const versions = new Map(Object.entries(fence.dataVersions ?? {}))
  const refs = new Map(Object.entries(fence.refs ?? {}))
  for (const model of models.values()) {
    const [from, to] = [versions.get(model.name) ?? 0, model.migrations.length]
    const oldRefs = storedRefs(fence, model)
    if (from === to && isSameRefs(oldRefs, model.refs)) continue
    await migrate(draft, model, from, oldRefs).catch((cause) => {
      if (cause instanceof HoldfastError && cause.code.startsWith('storage-')) throw cause
      emit({ type: 'migration-failed', collection: model.name, from, to })
      throw new HoldfastError(
        'invalid-data',
        `${model.name}: the migration from version ${from} failed, and changed nothing. ${messageOf(cause)}`,
        { cause },
      )
    })
    versions.set(model.name, to)
    refs.set(model.name, model.refs)
    draft.putDocument(FENCE, { ...fence, dataVersions: Object.fromEntries(versions), refs: Object.fromEntries(refs) })
  }

  const unwanted = new Set(indexes.map(({ name }) => String(name)))
  for (const { name, indexes } of models.values()) {
    for (const fields of indexes)
      if (!unwanted.delete(indexName(name, fields))) draft.run('settings', createIndex(name, fields))
  }
  for (const name of unwanted) draft.run('settings', dropIndex(name))
}
