import {
  changedFields,
  fileField,
  fileFieldsIn,
  isLocalFile,
  type JsonObject,
  localFilesIn,
  type Model,
  type Models,
  pick,
  type StampedRow,
  withServerFiles,
} from '../model/index.js'
import { type Draft, type HeldFile, inCollection, type StoredRow } from '../storage/index.js'
import { withCopy } from './authorship.js'
import { saveWithReplay } from './replay.js'

/** What a commit does to the files in the store. */
export interface FileTurnover {
  /** The files that no row needs any more. */
  dropped: HeldFile[]
  /** The ids of the files that the changed rows need. */
  kept: Set<string>
  hasGrownCache: boolean
}

/** Runs on every draft after all its changes, and lists in each changed row the files that it needs now. */
export function updateHeldFiles(draft: Draft, models: Models): FileTurnover {
  const [before, after]: [HeldFile[], HeldFile[]] = [[], []]
  for (const [key, row] of draft.rows) {
    const stored = draft.readSet.rows.get(key)?.files
    if (!stored && !(row && models.get(row.collection)?.files.size)) continue
    const files = row ? neededFiles(row) : []
    before.push(...(stored ?? []))
    after.push(...files)
    if (row && (row.files || files.length > 0)) draft.put({ ...row, files: files.length > 0 ? files : undefined })
  }
  const kept = new Set(after.map(({ id }) => id))
  const cached = new Set(before.filter(({ version }) => version).map(({ id }) => id))
  return {
    dropped: before.filter(({ id }) => !kept.has(id)),
    kept,
    hasGrownCache: after.some(({ id, version }) => version && !cached.has(id)),
  }
}

function neededFiles({ data, copy, operations, files = [] }: StoredRow): HeldFile[] {
  const sources = [data ?? {}, copy?.data ?? {}, ...operations.map(({ change }) => change.payload)]
  const cached = files.filter(({ field, version }) => version && sources.some((each) => each[field] === version))
  // A base may have an earlier upload, which is kept so that it can be compared with the server's file.
  const bases = operations.map(({ change }) => change.base ?? {})
  const local = [...sources, ...bases].flatMap(localFilesIn).map(([field, { id, size }]) => ({ field, id, size }))
  return [...new Map([...cached, ...local].map((file) => [file.id, file])).values()]
}

/** The file in the store that this data has in a hidden field, if the device has it. */
export function heldFileOf(data: JsonObject, files: HeldFile[], field: string): HeldFile | undefined {
  const value = data[field]
  if (isLocalFile(value)) return { field, ...value }
  return value ? files.find((file) => file.field === field && file.version === value) : undefined
}

/** The members of a Row that describe its files. */
export function shownFiles(
  model: Model,
  data: JsonObject,
  files: HeldFile[],
): Pick<StampedRow<unknown>, 'files' | 'fileStamps'> {
  const entries = [...model.files.keys()]
    .filter((name) => data[fileField(name)])
    .map((name) => {
      const held = heldFileOf(data, files, fileField(name))
      const known = held && { ...(held.name && { name: held.name }), type: held.type, size: held.size }
      return [name, { ...known, onDevice: !!held }]
    })
  return { files: Object.fromEntries(entries), fileStamps: pick(data, fileFieldsIn(data)) }
}

/** Finds the files in the stored copies again, after the collection's `files` have changed. */
export async function relocateFiles(draft: Draft, model: Model): Promise<void> {
  if (model.remote.isLocal) return
  const rows = await draft.select(inCollection(model.name), ({ collection }) => collection === model.name)
  for (const row of rows) {
    const { copy } = row
    if (!copy || copy.notes?.isGuess) continue
    const data = withServerFiles(model, copy.data, copy.raw)
    const effect = changedFields(model, copy.data, data)
    if (effect.length > 0) saveWithReplay(draft, model, withCopy(model, row, { ...copy, data }, { effect }))
  }
}
