import type { Failure } from '../http/index.js'
import {
  fieldsOf,
  type Item,
  type LocalFile,
  localFilesIn,
  locateFile,
  type Model,
  messageOf,
  PROOF_BYTES,
  partOf,
  publicName,
  withServerFiles,
} from '../model/index.js'
import {
  contestsFile,
  declaredFile,
  earlierFiles,
  holds,
  laterFields,
  mayHaveUploaded,
  sentFiles,
} from '../replica/index.js'
import type { ServerCopy, StoredOperation } from '../storage/index.js'
import type { FileComparison, Job, LeaderContext } from './leader-context.js'
import { openFile } from './upload.js'

/**
 * Whether the server's item has these files, byte for byte. Returns a failure if a download has failed in a way that
 * may pass.
 */
async function hasFiles(
  leader: LeaderContext,
  { model, operation }: Job,
  files: [field: string, file: LocalFile][],
  { raw }: Item,
  signal: AbortSignal,
  enoughBytes?: number,
): Promise<boolean | Failure> {
  try {
    for (const [field, file] of files) {
      const url = locateFile(model, publicName(field), raw)?.url
      if (url === undefined) return false
      const { blob } = await openFile(leader, file)
      const { transfer } = declaredFile(model, field)
      if (!(await transfer.isStoredAt(url, blob, { ...leader.downloading, signal }, enoughBytes))) return false
    }
    return true
  } catch (error) {
    const { code, httpStatus } = Object(error)
    const mayPass = signal.aborted || (code === 'request-failed' && httpStatus !== 404 && httpStatus !== 410)
    // A storage service may be out of reach for good, as when it lacks CORS headers. Then go on without the comparison.
    if (!mayPass || (operation.progress.failures ?? 0) > MAX_FAILED_DOWNLOADS) return false
    return { verdict: signal.aborted ? 'aborted' : 'retry', error: { category: 'server', message: messageOf(error) } }
  }
}

const MAX_FAILED_DOWNLOADS = 5

/**
 * Whether a read after an upload still shows the file that the upload has replaced. Some servers keep one URL for all of
 * a row's files, so an unchanged URL proves nothing until the bytes are compared.
 */
export async function showsReplacedFile(leader: LeaderContext, job: Job, item: Item): Promise<boolean> {
  const { base = {} } = job.operation.change
  const isUnchanged = ([field]: [string, LocalFile]): boolean =>
    !!base[field] && withServerFiles(job.model, {}, item.raw)[field] === base[field]
  const unchanged = sentFiles(job.model, job.operation).filter(isUnchanged)
  return (await hasFiles(leader, job, unchanged, item, leader.lifetime, PROOF_BYTES)) !== true
}

/** Whether the copy has everything else that the operation's latest request sets. */
export function hasSentValues(model: Model, operation: StoredOperation, { data }: ServerCopy): boolean {
  const { change } = operation
  const skipped = [...laterFields(model, operation), ...localFilesIn(change.payload).map(([field]) => field)]
  const sent = fieldsOf(change).filter((field) => !skipped.includes(field))
  return holds(model, data, { change: { ...change, ...partOf(change, sent) } })
}

/** Compares the files of a row that was read before an operation is sent with those that this device may have put there. */
export async function compareFiles(
  leader: LeaderContext,
  job: Job,
  item: Item,
  signal: AbortSignal,
): Promise<FileComparison> {
  const { model, operation } = job
  const earlier = earlierFiles(model, operation)
  const hasEarlier = earlier.length > 0 && (await hasFiles(leader, job, earlier, item, signal))
  // A refusal may have cleared the doubt about an earlier attempt, so a file that would be a conflict is compared too.
  const mayBeOwn = mayHaveUploaded(operation) || contestsFile(model, operation, withServerFiles(model, {}, item.raw))
  return { hasEarlier, hasSent: mayBeOwn && (await hasFiles(leader, job, sentFiles(model, operation), item, signal)) }
}
