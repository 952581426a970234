import {
  FILE_MARK,
  type FileField,
  isFileField,
  type LocalFile,
  localFilesIn,
  type Model,
  newId,
  pick,
  publicName,
  type RemoteRequest,
  reporting,
  type ServerId,
} from '../model/index.js'
import type { StoredOperation, StoredRow } from '../storage/index.js'
import type { FileParts } from './file-rules-port.js'
import { nextStep } from './file-steps.js'

/** Stands for a file in the body of a frozen request. */
export const placeholderOf = ({ id }: LocalFile): string => FILE_MARK + id

export function filePartsOf(model: Model, row: StoredRow, operation: StoredOperation): FileParts {
  const step = nextStep(model, operation)
  const fields = step.fields.filter(isFileField)
  const files = localFilesIn(pick(operation.change.payload, fields))
  const inBody = files.filter(([field]) => declaredFile(model, field).when !== 'before')
  const frozen = {
    later: step.later.length > 0 ? step.later : undefined,
    attached: inBody.length > 0 ? { files: inBody, boundary: `holdfast-${newId()}` } : undefined,
  }
  if (step.isSeparate) {
    const [field, file] = [fields[0] as string, files[0]?.[1]]
    const action = separateRequest(model, row, field, file)
    const separate = { isRemoval: !file, isHarmful: !!file && String(action.method).toUpperCase() === 'POST' }
    const isUnconditional = declaredFile(model, field).conditional === false
    return { intent: { action }, frozen: { ...frozen, separate }, isUnconditional }
  }
  const entries = fields.flatMap((field): [string, unknown][] => {
    const { when, serverName = publicName(field) } = declaredFile(model, field)
    const file = operation.change.payload[field] as LocalFile | null | undefined
    if (file && when === 'before') return Object.entries(operation.progress.uploads?.[file.id]?.fields ?? {})
    return [[serverName, file ? placeholderOf(file) : null]]
  })
  const intent = entries.length > 0 ? { fileFields: Object.fromEntries(entries), isMultipart: inBody.length > 0 } : {}
  return { intent, frozen }
}

/** Throws if a remote has left a file out of its request, since the write would be confirmed without it. */
export function checkFilesAreIn({ body }: RemoteRequest, { intent, frozen }: FileParts): void {
  if (!frozen.attached) return
  const text = JSON.stringify(body ?? null)
  const lost = frozen.attached.files.find(([, file]) => !text.includes(placeholderOf(file)))
  if (!lost) return
  const advice = intent.action ? "Check the remote's request." : "The body must have the intent's fileFields."
  throw new Error(`the request lacks the file ${publicName(lost[0])}. ${advice}`)
}

export function declaredFile({ files }: Model, field: string): FileField {
  const declared = files.get(publicName(field))
  if (!declared) throw new Error(`the file ${publicName(field)} is no longer declared.`)
  return declared
}

function separateRequest(model: Model, row: StoredRow, field: string, file: LocalFile | undefined): RemoteRequest {
  const [id, name, declared] = [row.id as ServerId, publicName(field), declaredFile(model, field)]
  return reporting(model.report, `files.${name}`, () =>
    file
      ? declared.request?.({ ...file, id }, name, placeholderOf(file))
      : declared.remove?.({ id, item: structuredClone((row.copy?.item ?? row.copy)?.raw) }),
  ) as RemoteRequest
}
