import { reporting } from './app-errors.js'
import { omit, pick } from './fields.js'
import type { FileField } from './file-port.js'
import { fingerprint } from './fingerprint.js'
import type { Json, JsonObject } from './json.js'

/*
 * Each file of a row is a hidden field in the row's JSON. So folding, replaying, cancelling and conflicts treat a file
 * as they treat any other value. The schema, the app and the server never see these fields. The value is one of:
 *
 * - a `LocalFile`, for a file that was attached on this device and that the server has not named yet;
 * - a string, which is the fingerprint of the version that the server has;
 * - null, in a write that removes the file.
 */

/** Starts the name of a hidden field. Unicode reserves this code point for a program's internal use. */
export const FILE_MARK = '\uFDD0'

/** A file in the store. `id` is its name there. */
export type LocalFile = { id: string; name: string; type: string; size: number }

/** What these functions need of a collection's model. */
interface FileFields {
  files: ReadonlyMap<string, FileField>
  report(error: unknown, source: string): void
}

/** The hidden field of the file with this name. */
export const fileField = (name: string): string => FILE_MARK + name

export const isFileField = (field: string): boolean => field[0] === FILE_MARK

/** The name by which the app knows a field, whether or not it is a file's. */
export const publicName = (field: string): string => (isFileField(field) ? field.slice(1) : field)

export const isLocalFile = (value: Json | undefined): value is LocalFile => typeof value === 'object' && value !== null

export function fileFieldsIn(data: object): string[] {
  return Object.keys(data).filter(isFileField)
}

/** The data as the app and the server know it. Returns the same object if it has no files. */
export function withoutFiles(data: JsonObject): JsonObject {
  return omit(data, fileFieldsIn(data))
}

/** `data` with the files that `source` has. Returns the same object if `source` has none. */
export function withFilesOf(data: JsonObject, source: JsonObject): JsonObject {
  const fields = fileFieldsIn(source)
  return fields.length > 0 ? { ...data, ...pick(source, fields) } : data
}

/** The files in this data that the server has not named, each with its hidden field. */
export function localFilesIn(data: JsonObject): [field: string, file: LocalFile][] {
  return fileFieldsIn(data).flatMap((field) => (isLocalFile(data[field]) ? [[field, data[field]]] : []))
}

/**
 * Where the server's item has the file with this name. With `unknownFields: 'drop'` the item is not stored, so `raw`
 * holds the result of the lookup instead, in the file's hidden field.
 */
export function locateFile({ files, report }: FileFields, name: string, raw: unknown): ReturnType<FileField['locate']> {
  if (fileField(name) in Object(raw)) return Object(raw)[fileField(name)]?.found
  return reporting(report, `files.${name}`, () => files.get(name)?.locate(raw, name))
}

/** `data` with a hidden field for each file that the server's item has, and for no other. */
export function withServerFiles(model: FileFields, data: JsonObject, raw: unknown): JsonObject {
  const own = withoutFiles(data)
  if (model.files.size === 0) return own
  const entries = [...model.files.keys()].flatMap((name) => {
    const found = locateFile(model, name, raw)
    return found ? [[fileField(name), fingerprint(found.version)]] : []
  })
  return { ...own, ...Object.fromEntries(entries) }
}

/** How much of an uploaded file is compared with the server's, to see that the server shows this one and no other. */
export const PROOF_BYTES = 256 * 2 ** 10
