import {
  fieldsOf,
  isFileField,
  isLocalFile,
  type Json,
  type JsonObject,
  type LocalFile,
  localFilesIn,
  type Model,
  omit,
  publicName,
} from '../model/index.js'
import type { Progress, StoredOperation } from '../storage/index.js'
import { attachesFiles, type Step } from './file-rules-port.js'

/*
 * An operation with files may need several requests. Each is a step. When a step is confirmed, the operation stays in
 * the outbox with only what is left to send, so a failure never repeats an earlier step.
 */

export function nextStep({ files }: Model, { kind, change }: StoredOperation): Step {
  const { payload, base = {} } = change
  const declared = (field: string) => files.get(publicName(field))
  const isAttached = (field: string): boolean => isFileField(field) && isLocalFile(payload[field])
  // Neither a file that the server has, nor the removal of one that it lacks, needs to be sent.
  const sent = fieldsOf(change).filter(
    (field) => !isFileField(field) || isAttached(field) || (kind === 'update' && !payload[field] && !!base[field]),
  )
  const separate = sent.filter(
    (field) => isFileField(field) && (isAttached(field) ? declared(field)?.when === 'after' : declared(field)?.remove),
  )
  const own = sent.filter((field) => !separate.includes(field))
  if (kind === 'update' && own.length === 0 && separate.length > 0)
    return { fields: separate.slice(0, 1), later: separate.slice(1), isSeparate: true }

  // A form cannot say null or "now empty". So an update with such a value goes as JSON first, and its files follow.
  const inForm = own.filter((field) => isAttached(field) && declared(field)?.when === 'with')
  const mustWait = kind === 'update' && own.some((field) => !isAttached(field) && !fitsInForm(payload[field]))
  const later = [...(mustWait ? inForm : []), ...separate]
  return { fields: sent.filter((field) => !later.includes(field)), later, isSeparate: false }
}

/** The files that have to be uploaded before the operation's request can be built, each with its name. */
export function filesToUploadFirst({ files }: Model, { change, progress }: StoredOperation): [string, LocalFile][] {
  if (progress.request) return []
  return localFilesIn(change.payload)
    .map(([field, file]): [string, LocalFile] => [publicName(field), file])
    .filter(([name, { id }]) => files.get(name)?.when === 'before' && !progress.uploads?.[id]?.fields)
}

/**
 * The server may refuse a write because a file that was uploaded for it has expired. Other reasons are more likely, so the
 * file is uploaded again only after a second refusal. A resumable upload then first asks whether the server still has it.
 */
export function uploadsAfterRefusal(uploads: NonNullable<Progress['uploads']>): Progress['uploads'] {
  const next = Object.entries(uploads).map(([id, upload]) => [
    id,
    upload.wasRefused ? { remembered: upload.remembered } : { ...upload, wasRefused: !!upload.fields },
  ])
  return Object.fromEntries(next)
}

/**
 * Whether the server may already have a file of this operation. Its copy names files by URL, so only comparing the bytes
 * can tell that file from someone else's.
 */
export function mayHaveUploaded(operation: StoredOperation): boolean {
  return (!!operation.progress.maybeApplied || !!operation.change.rebuffed) && attachesFiles(operation)
}

/** Whether the server's data has a new file where an update that has been tried before attaches one. */
export function contestsFile(model: Model, operation: StoredOperation, theirs: JsonObject): boolean {
  const { kind, change, progress } = operation
  if (kind !== 'update' || progress.firstAttemptAt === undefined) return false
  return sentFiles(model, operation).some(
    ([field]) => typeof theirs[field] === 'string' && theirs[field] !== change.base?.[field],
  )
}

/** The files of the operation's latest request, each with its hidden field. */
export function sentFiles(model: Model, operation: StoredOperation): [string, LocalFile][] {
  return localFilesIn(omit(operation.change.payload, laterFields(model, operation)))
}

/** The hidden fields that the operation's latest request has left for later ones. */
export function laterFields(model: Model, operation: StoredOperation): string[] {
  const { request } = operation.progress
  return (request ? request.later : nextStep(model, operation).later) ?? []
}

function fitsInForm(value: Json | undefined): boolean {
  const isScalar = (each: Json | undefined): boolean => each !== undefined && typeof each !== 'object'
  return Array.isArray(value) ? value.length > 0 && value.every(isScalar) : isScalar(value)
}
