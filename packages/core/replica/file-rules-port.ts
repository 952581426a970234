import type { Intent, JsonObject, LocalFile, Model, RemoteRequest, StampedRow } from '../model/index.js'
import { localFilesIn } from '../model/index.js'
import type {
  Draft,
  FrozenRequest,
  HeldFile,
  Progress,
  ServerCopy,
  StoredOperation,
  StoredRow,
} from '../storage/index.js'

type Context = { model: Model; row: StoredRow; operation: StoredOperation }
type NamedFiles = [string, LocalFile][]

/** A file that a write attaches, or removes if `blob` is null. */
export interface Attachment {
  name: string
  blob: Blob | null
  /** Its name in the store, once it has been written there. */
  id?: string
}

/** What the next request of a create or an update carries. */
export interface Step {
  /** The fields that it sends. Those of files are hidden fields. */
  fields: string[]
  /** The hidden fields that are left for later requests. */
  later: string[]
  /** The request is about the one file in `fields`, and is not the row's own write. */
  isSeparate: boolean
}

/** What a step's files add to its request. */
export interface FileParts {
  intent: Pick<Intent, 'fileFields' | 'isMultipart' | 'action'>
  frozen: Pick<FrozenRequest, 'later' | 'attached' | 'separate'>
  /** The request must be sent without the row's version. */
  isUnconditional?: boolean
}

/** The rules that only rows with files need. `file-rules.ts` lists the functions, and each is explained where it stands. */
export interface FileRules {
  attachmentsOf(model: Model, files: unknown): Attachment[]
  fieldsOfAttachments(attachments: Attachment[]): JsonObject
  nextStep(model: Model, operation: StoredOperation): Step
  filesToUploadFirst(model: Model, operation: StoredOperation): NamedFiles
  laterFields(model: Model, operation: StoredOperation): string[]
  mustCompareFiles(context: Context): boolean
  filePartsOf(model: Model, row: StoredRow, operation: StoredOperation): FileParts
  checkFilesAreIn(request: RemoteRequest, parts: FileParts): void
  uploadsAfterRefusal(uploads: NonNullable<Progress['uploads']>): Progress['uploads']
  withFilesLeft(draft: Draft, context: Context, now: number, answered?: Pick<ServerCopy, 'raw'>): Context | undefined
  withServerNames(context: Context, copy: ServerCopy, proof: ServerCopy | undefined): Context
  shownFiles(model: Model, data: JsonObject, files: HeldFile[]): Pick<StampedRow<unknown>, 'files' | 'fileStamps'>
}

/** The rules come with a collection's `files`, so that a bundler can drop them from an app that has none. */
export function fileRulesOf({ files }: Model): FileRules | undefined {
  return files.size > 0 ? Object(files.values().next().value?.engine).rules : undefined
}

export function attachesFiles({ change }: StoredOperation): boolean {
  return localFilesIn(change.payload).length > 0
}
