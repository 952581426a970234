import { fieldsOf, type LocalFile, localFilesIn, type Model, withFieldsFrom } from '../model/index.js'
import type { StoredOperation, StoredRow } from '../storage/index.js'
import { withShiftedBases } from './bases.js'
import { contestsFile, mayHaveUploaded } from './file-steps.js'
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

/** Call it once the row's copy is known to have those files. It gives them the server's names in the queue's bases. */
export function withEarlierFilesNamed({ model, row, operation }: OperationContext): StoredRow {
  const { base = {} } = operation.change
  const fields = earlierFiles(model, operation).map(([field]) => field)
  return withShiftedBases(model, row, { from: base, to: withFieldsFrom(base, row.copy?.data ?? base, fields) })
}
