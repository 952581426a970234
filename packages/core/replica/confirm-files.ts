import {
  fieldsOf,
  isLocalFile,
  type JsonObject,
  type LocalFile,
  localFilesIn,
  locateFile,
  type Model,
  partOf,
  publicName,
} from '../model/index.js'
import { type Draft, type ServerCopy, type StoredOperation, unblockWaitersOf } from '../storage/index.js'
import { advance } from './advance.js'
import { withReplaced } from './field-history.js'
import { laterFields, sentFiles } from './file-steps.js'
import type { OperationContext } from './operation-context.js'
import { applyToData, withOperation } from './replay.js'

/** As `endStep`, for an operation that goes on with the files that are left. Returns `undefined` if none are. */
export function withFilesLeft(
  draft: Draft,
  context: OperationContext,
  now: number,
  answered?: Pick<ServerCopy, 'raw'>,
): OperationContext | undefined {
  const { model, row, operation } = context
  const { change } = operation
  const ignored = answered ? ignoredFiles(context, answered) : []
  const later = [...ignored, ...laterFields(model, operation)]
  if (later.length === 0) return undefined

  const sentFields = fieldsOf(change).filter((field) => !later.includes(field))
  const sent = { ...operation, change: { ...change, ...partOf(change, sentFields) } }
  const { mode, sealed, onRow, replaced, folds } = change
  const base = applyToData(model, sent, change.base)
  const next = advance(model, operation, { type: 'continued' })
  const rest: StoredOperation = {
    ...next,
    kind: 'update',
    refs: undefined,
    change: { mode, sealed, onRow, replaced, folds, settledFolds: folds ?? 0, base, ...partOf(change, later) },
    progress: { ...next.progress, receipt: undefined },
  }
  // Writes that refer to this row have waited for its id, and need not wait for its files.
  if (operation.kind === 'create') draft.run('outbox', unblockWaitersOf(operation.seq))
  const [first] = ignored
  return { model, operation: sent, row: withOperation(row, first ? refused(model, rest, first, now) : rest) }
}

/**
 * Gives the files that a step has sent the names that the server's copy has for them. From then on each is a cache entry,
 * and it is no conflict that the copy has it. `proof` is a copy that is known to have these very files.
 */
export function withServerNames(
  { model, row, operation }: OperationContext,
  copy: ServerCopy,
  proof: ServerCopy | undefined,
): OperationContext {
  const named = localFilesIn(operation.change.payload).flatMap(([field, file]) => {
    const version = copy.data[field]
    const isUnproved = proof?.data[field] !== version || undefined
    // Before an upload is repeated, a new file in the stored copy is compared with it. So that one is someone else's,
    // and the answer was the first attempt's.
    const isReplaced =
      isUnproved &&
      operation.progress.maybeApplied &&
      row.copy?.data[field] === version &&
      operation.change.base?.[field] !== version
    return typeof version === 'string' && !isReplaced ? [{ field, ...file, version, isUnproved }] : []
  })
  if (named.length === 0) return { model, row, operation }

  const rename = (data: JsonObject): JsonObject => {
    const found = named.filter(({ field, id }) => isLocalFile(data[field]) && (data[field] as LocalFile).id === id)
    return { ...data, ...Object.fromEntries(found.map(({ field, version }) => [field, version])) }
  }
  const renamed = ({ change, ...rest }: StoredOperation): StoredOperation => ({
    ...rest,
    change: { ...change, payload: rename(change.payload), base: change.base && rename(change.base) },
  })
  const fields = named.map(({ field }) => field)
  // A later operation may attach the same file again, after another has replaced it. Then it has to be uploaded again.
  const attachesAnother = ({ seq, change }: StoredOperation): boolean =>
    seq > operation.seq &&
    named.some(({ field, id }) => field in change.payload && Object(change.payload[field]).id !== id)
  const replacedAt = row.operations.find(attachesAnother)?.seq ?? Number.POSITIVE_INFINITY
  const operations = row.operations.map((each) => (each.seq > replacedAt ? each : renamed(each)))
  // A form that is still open shows the file under its local name.
  const replaced = withReplaced(operation.change.replaced, operation.change.payload, fields)
  const others = (row.files ?? []).filter(({ field }) => !fields.includes(field))
  return {
    model,
    row: { ...row, operations, files: [...others, ...named] },
    operation: renamed({ ...operation, change: { ...operation.change, replaced } }),
  }
}

/** The files just sent that the answer says the row does not have. A server drops a part or a field that it does not know. */
function ignoredFiles({ model, operation }: OperationContext, { raw }: Pick<ServerCopy, 'raw'>): string[] {
  const fields = sentFiles(model, operation).map(([field]) => field)
  return fields.filter((field) => locateFile(model, publicName(field), raw) === null)
}

/** Fails the rest of the operation, so that the only copy of the file stays on the device. */
function refused(model: Model, operation: StoredOperation, field: string, now: number): StoredOperation {
  const message = `${model.name}: the server saved the row without its file ${publicName(field)}. Check the name that it is sent under, and that the server permits it.`
  const claimed = advance(model, operation, { type: 'claimed', now })
  return advance(model, claimed, { type: 'rejected', error: { category: 'configuration', message } })
}
