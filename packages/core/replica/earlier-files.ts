import { fieldsOf, type LocalFile, localFilesIn, type Model, withFieldsFrom } from '../model/index.js'
import type { StoredOperation, StoredRow } from '../storage/index.js'
import { withShiftedBases } from './bases.js'
import { withServerNames } from './confirm-files.js'
import { contestsFile, mayHaveUploaded, sentFiles } from './file-steps.js'
import type { OperationContext } from './operation-context.js'
import { isConditional } from './reconcile.js'

/*
 * If the server confirms an upload without showing the row, the next operation's base has that file under its local name.
 * A later copy names a file by URL, and only the bytes can tell whether that is the same file or a colleague's.
 */

/** Whether the server's files have to be compared with this device's before the operation is sent. */
export function mustCompareFiles({ model, row: { copy }, operation }: OperationContext): boolean {
  if (mayHaveUploaded(operation) || earlierFiles(model, operation).length > 0) return true
  return !!copy && contestsFile(model, operation, copy.data)
}

/** The files in the operation's base that it would overwrite, and whose name on the server is unknown. */
export function earlierFiles(model: Model, { kind, change, progress }: StoredOperation): [string, LocalFile][] {
  if (progress.request || !(isConditional(model, kind) || change.onRow)) return []
  return localFilesIn(change.base ?? {}).filter(([field]) => kind === 'delete' || fieldsOf(change).includes(field))
}

/** Gives the server's names to the files that the row's copy has turned out to have, so that they are no conflict. */
export function withFoundFilesNamed(
  context: OperationContext,
  found: { hasEarlier?: unknown; hasSent?: unknown },
): StoredRow {
  const row = found.hasEarlier ? withEarlierFilesNamed(context) : context.row
  const { model, operation } = context
  // A frozen request is repeated as it is, with its files.
  if (!found.hasSent || !row.copy || operation.progress.request) return row
  const sent = {
    ...operation,
    change: { ...operation.change, payload: Object.fromEntries(sentFiles(model, operation)) },
  }
  return withServerNames({ model, row, operation: sent }, row.copy, row.copy).row
}

function withEarlierFilesNamed({ model, row, operation }: OperationContext): StoredRow {
  const { base = {} } = operation.change
  const fields = earlierFiles(model, operation).map(([field]) => field)
  return withShiftedBases(model, row, { from: base, to: withFieldsFrom(base, row.copy?.data ?? base, fields) })
}
