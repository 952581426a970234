import { FOLDING_VERSION, type JsonObject, type Model, type Models, omit, sortKeyOf } from '../model/index.js'
import { clearSortKeys, type Draft, FENCE, inCollection, type StoredRow } from '../storage/index.js'
import { fieldAt, valuesIn } from './operand.js'
import { createSearchTable, dropSearchTable, searchUpdates } from './search-table.js'

/*
 * Sort keys, search indexes and the hidden fields of files are derived from a row in JavaScript, and are stored in the
 * row's own commit. A tab that does not declare them would leave them out of date, so the fence records what each
 * collection has.
 */

/**
 * Describes what is derived from a collection's rows, and the other options on which all tabs have to agree. It is
 * `undefined` if there is nothing of either kind.
 */
export function derivedOf({ collate, search, files, dropsUnknownFields, cursorVersion }: Model): string | undefined {
  const others = dropsUnknownFields || cursorVersion !== undefined ? [{ dropsUnknownFields, cursorVersion }] : []
  if (collate.length + files.size + others.length === 0 && !search) return undefined
  return JSON.stringify([
    FOLDING_VERSION,
    collate.toSorted(),
    search?.version,
    search?.paths,
    ...[...files.keys()].sort(),
    ...others,
  ])
}

/** Updates the sort keys and search indexes of the changed rows. It runs on every draft, after all its changes. */
export async function updateDerived(draft: Draft, models: Models): Promise<void> {
  const changed = new Map<string, StoredRow[]>()
  for (const row of draft.rows.values()) {
    if (row) changed.get(row.collection)?.push(row) ?? changed.set(row.collection, [row])
  }
  for (const [collection, rows] of changed) {
    const model = models.get(collection)
    if (!model) {
      await forgetDerived(draft, collection)
      continue
    }
    for (const row of model.collate.length > 0 ? rows : [])
      draft.put({ ...row, sortKeys: row.data && sortKeysOf(model, row.data) })
    const updates = searchUpdates(model, rows, ({ key }) => draft.readSet.rows.get(key)?.data)
    if (updates.length > 0) draft.run(`rows:${collection}`, ...updates)
  }
}

/** Builds a collection's sort keys and search index anew, or removes them. */
export async function rebuildDerived(draft: Draft, model: Model): Promise<void> {
  const rows = await draft.select(inCollection(model.name), (row) => row.collection === model.name && !!row.data)
  draft.run(
    'everything',
    ...dropSearchTable(model.name),
    ...createSearchTable(model),
    ...searchUpdates(model, rows, () => undefined),
  )
  // `updateDerived` gives each written row its sort keys.
  if (model.collate.length > 0) for (const row of rows) draft.put(row)
  else draft.run('everything', clearSortKeys(model.name))
}

/**
 * Drops what is derived from a collection that the app no longer declares. Discarding one of its writes changes a row,
 * and this client cannot update those values. The next client that declares the collection builds them again.
 */
async function forgetDerived(draft: Draft, collection: string): Promise<void> {
  const fence = await draft.document(FENCE)
  if (!fence?.derived || !Object.hasOwn(fence.derived, collection)) return
  draft.putDocument(FENCE, { ...fence, derived: omit(fence.derived, [collection]) as Record<string, string> })
  draft.run('settings', ...dropSearchTable(collection), clearSortKeys(collection))
}

function sortKeysOf(model: Model, data: JsonObject): Record<string, string> {
  const entries = model.collate.flatMap((path) => {
    const [value] = valuesIn(fieldAt(model, path), data)
    return typeof value === 'string' ? [[path, sortKeyOf(value)]] : []
  })
  return Object.fromEntries(entries)
}
