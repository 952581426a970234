import type { Failure, Reply } from '../http/index.js'
import { type FileField, HoldfastError, type LocalFile, messageOf, type OpenFile } from '../model/index.js'
import { declaredFile, placeholderOf } from '../replica/index.js'
import type { FrozenRequest } from '../storage/index.js'
import type { Job, LeaderContext } from './leader-context.js'
import { progressReporter } from './upload-progress.js'

type Attached = NonNullable<FrozenRequest['attached']>

/** Sends a frozen request with the bytes of its files in place of their placeholders. */
export async function sendWithFiles(
  leader: LeaderContext,
  job: Job,
  { http, intent }: FrozenRequest,
  { files, boundary }: Attached,
  signal: AbortSignal,
): Promise<Reply> {
  const { model } = job
  let declared: FileField
  let encoded: ReturnType<NonNullable<FileField['encode']>>
  try {
    declared = declaredFile(model, files[0]?.[0] ?? '')
    if (!declared.encode) throw new Error('a file is now declared to travel in another way. Retry this write.')
    const opened = await Promise.all(files.map(([, file]) => openFile(leader, file)))
    encoded = declared.encode(http, new Map(opened.map((file) => [placeholderOf(file), file])), boundary)
  } catch (error) {
    return failureToStart(job, error)
  }
  const { body: blob, ...request } = encoded
  const upload = { blob, transfer: declared.transfer, onProgress: progressReporter(leader, job, blob.size) }
  return withSizeExplained(await leader.gateway.send({ request, intent, model, upload, purpose: 'write' }, signal))
}

export async function openFile({ fileStore }: LeaderContext, file: LocalFile): Promise<OpenFile> {
  const blob = await fileStore.read(file.id)
  if (blob?.size === file.size) return { ...file, blob }
  throw new Error('the file is no longer on this device. Attach it again.')
}

/** The failure for an error that was thrown before a request could leave. Only a failure of the store may pass. */
export function failureToStart({ model }: Job, error: unknown): Failure {
  const mayPass = error instanceof HoldfastError && (error.code === 'closed' || error.code.startsWith('storage-'))
  return {
    verdict: mayPass ? 'retry' : 'rejected',
    keepsDoubt: true,
    error: { category: mayPass ? 'server' : 'configuration', message: `${model.name}: ${messageOf(error)}` },
  }
}

/** A 413 usually comes from a proxy, as a web page that gives the client no message. */
export function withSizeExplained(reply: Reply): Reply {
  if (reply.verdict === 'confirmed' || reply.error.message !== 'The server answered 413.') return reply
  return { ...reply, error: { ...reply.error, message: 'The server answered 413: the file is too large for it.' } }
}
