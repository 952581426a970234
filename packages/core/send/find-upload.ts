import type { Failure } from '../http/index.js'
import {
  fieldsOf,
  type Item,
  type LocalFile,
  localFilesIn,
  locateFile,
  type Model,
  messageOf,
  omit,
  partOf,
  publicName,
} from '../model/index.js'
import { declaredFile, holds, laterFields } from '../replica/index.js'
import type { ServerCopy, StoredOperation } from '../storage/index.js'
import type { Job, LeaderContext } from './leader-context.js'
import { openFile } from './upload.js'

/** The files of the operation's latest request. */
export function sentFiles({ model, operation }: Job): [string, LocalFile][] {
  return localFilesIn(omit(operation.change.payload, laterFields(model, operation)))
}

/**
 * Whether the server's item has these files, byte for byte. Returns a failure if a download has failed in a way that
 * may pass.
 */
export async function hasFiles(
  leader: LeaderContext,
  { model, operation }: Job,
  files: [field: string, file: LocalFile][],
  { raw }: Item,
  signal: AbortSignal,
): Promise<boolean | Failure> {
  try {
    for (const [field, file] of files) {
      const url = locateFile(model, publicName(field), raw)?.url
      if (url === undefined) return false
      const { blob } = await openFile(leader, file)
      if (!(await declaredFile(model, field).transfer.isStoredAt(url, blob, { ...leader.downloading, signal })))
        return false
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

/** Whether the copy has everything else that the operation's latest request sets. */
export function hasSentValues(model: Model, operation: StoredOperation, { data }: ServerCopy): boolean {
  const { change } = operation
  const skipped = [...laterFields(model, operation), ...localFilesIn(change.payload).map(([field]) => field)]
  const sent = fieldsOf(change).filter((field) => !skipped.includes(field))
  return holds(model, data, { change: { ...change, ...partOf(change, sent) } })
}
