import { dequal } from 'dequal/lite'
import { type Emit, HoldfastError, type Model, type Models, messageOf, type Ref } from '../model/index.js'
import { derivedOf, indexChanges, rebuildDerived, SELECT_DECLARED_INDEXES } from '../query/index.js'
import { dropStoredUnknownFields, migrate, relocateFiles } from '../replica/index.js'
import { type Draft, FENCE, type Fence, restartOnNewCursorVersion } from '../storage/index.js'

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
 * Throws `storage-newer` if another version of the app has opened the database with other declarations. This one would
 * store ids where that one expects keys, or leave its sort keys, search index or files out of date.
 */
export function refuseOtherDeclarations(models: Models, fence: Fence): void {
  for (const model of models.values()) {
    if (isSameRefs(storedRefs(fence, model), model.refs) && storedDerived(fence, model) === derivedOf(model)) continue
    throw new HoldfastError(
      'storage-newer',
      `${model.name}: another version of the app has changed how this collection is stored, such as its refs, collate, search or files. Reload or update the app.`,
    )
  }
}

function storedDerived({ derived = {} }: Fence, { name }: Model): string | undefined {
  return Object.hasOwn(derived, name) ? derived[name] : undefined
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

  for (const model of [...models.values()].filter((each) => storedDerived(fence, each) !== derivedOf(each))) {
    await relocateFiles(draft, model)
    if (model.dropsUnknownFields) await dropStoredUnknownFields(draft, model)
    await restartOnNewCursorVersion(draft, model)
    await rebuildDerived(draft, model)
    const current = await draft.document(FENCE)
    draft.putDocument(FENCE, { ...current, derived: { ...current?.derived, [model.name]: derivedOf(model) as string } })
  }

  const changes = indexChanges(
    models,
    indexes.map(({ name }) => String(name)),
  )
  if (changes.length > 0) draft.run('settings', ...changes)
}
