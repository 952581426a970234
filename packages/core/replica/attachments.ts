import { fileField, HoldfastError, isPlainObject, type JsonObject, type Model } from '../model/index.js'
import type { Attachment } from './file-rules-port.js'

/** Checks the `files` option of a write. */
export function attachmentsOf(model: Model, files: unknown): Attachment[] {
  if (files === undefined) return []
  const refusal = (problem: string): HoldfastError => new HoldfastError('invalid-data', `${model.name}: ${problem}.`)
  if (!isPlainObject(files)) throw refusal('files must be an object that has a Blob or null for each name')
  return Object.entries(files).flatMap(([name, blob]) => {
    if (!model.files.has(name)) throw refusal(`the collection declares no file named ${name}`)
    if (blob === undefined) return []
    if (blob === null || blob instanceof Blob) return [{ name, blob }]
    throw refusal(`files.${name} must be a Blob or a File, or null to remove the file`)
  })
}

/** The hidden fields that these attachments set. */
export function fieldsOfAttachments(attachments: Attachment[]): JsonObject {
  return Object.fromEntries(
    attachments.map(({ name, blob, id }) => [
      fileField(name),
      blob && { id: id as string, name: fileNameOf(name, blob), type: blob.type, size: blob.size },
    ]),
  )
}

/** A Blob from a canvas has no name, and many servers accept an image only if its name has a known extension. */
function fileNameOf(name: string, blob: Blob): string {
  const own = String(Object(blob).name ?? '').replace(/\p{Cs}/gu, '\uFFFD')
  if (!/^\.{0,2}$/.test(own)) return own
  const extension = /^(?:image|audio|video)\/([a-z\d]+)/.exec(blob.type)?.[1]
  return extension ? `${name}.${extension}` : name
}
