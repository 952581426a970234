import { dequal } from 'dequal/lite'
import type { JsonObject } from './json.js'

/** What these functions need of a collection's model. */
interface ServerFields {
  serverFields: string[]
}

/** What an update does: the fields that it sets, and those that it takes away. */
export interface Edit {
  payload: JsonObject
  removed?: string[]
}

export function pick(data: JsonObject, fields: string[]): JsonObject {
  return Object.fromEntries(Object.entries(data).filter(([field]) => fields.includes(field)))
}

export function omit(data: JsonObject, fields: string[] = []): JsonObject {
  if (fields.length === 0) return data
  return Object.fromEntries(Object.entries(data).filter(([field]) => !fields.includes(field)))
}

/** `data` with these fields as `source` has them. One that `source` lacks is taken away. */
export function withFieldsFrom(data: JsonObject, source: JsonObject, fields: string[]): JsonObject {
  return { ...omit(data, fields), ...pick(source, fields) }
}

/** Deep equality in which null equals `undefined`, because a server returns a removed field as null. */
export function isSameValue(one: unknown, other: unknown): boolean {
  return dequal(one ?? null, other ?? null)
}

/** Whether `stored` is the value that was `sent`, allowing for a server that tidies white space. */
export function isStoredAs(sent: unknown, stored: unknown): boolean {
  if (typeof sent !== 'string') return isSameValue(sent, stored)
  return [sent, sent.trim(), tidyText(sent)].includes(stored as string)
}

/** Text without white space at its ends, and with single spaces inside. */
export function tidyText(text: string): string {
  return text.trim().replace(/\s+/g, ' ')
}

/** The row with `tidyText` applied to each of its own text fields. */
export function withTidyTexts(data: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(data).map(([field, value]) => [field, typeof value === 'string' ? tidyText(value) : value]),
  )
}

/** The fields that differ between two rows, leaving out the `serverFields`. */
export function changedFields({ serverFields }: ServerFields, before: JsonObject, after: JsonObject): string[] {
  return Object.keys({ ...before, ...after }).filter(
    (field) => !serverFields.includes(field) && !isSameValue(before[field], after[field]),
  )
}

/** The edit from one row to another. It also sets the fields that were `named`, even if they stay as they are. */
export function editBetween(model: ServerFields, before: JsonObject, after: JsonObject, named: string[] = []): Edit {
  const editable = named.filter((field) => !model.serverFields.includes(field))
  const fields = [...new Set([...changedFields(model, before, after), ...editable])]
  const removed = fields.filter((field) => Object.hasOwn(before, field) && !Object.hasOwn(after, field))
  return { payload: pick(after, fields), removed: removed.length > 0 ? removed : undefined }
}

/** The fields that an edit sets or removes. */
export function fieldsOf({ payload, removed = [] }: Edit): string[] {
  return [...Object.keys(payload), ...removed]
}

/** An edit as it is sent: a field that it takes away is null. */
export function valuesOf({ payload, removed = [] }: Edit): JsonObject {
  return { ...payload, ...Object.fromEntries(removed.map((field) => [field, null])) }
}

/** The part of an edit that concerns these fields. */
export function partOf({ payload, removed }: Edit, fields: string[]): Edit {
  const kept = removed?.filter((field) => fields.includes(field))
  return { payload: pick(payload, fields), removed: kept?.length ? kept : undefined }
}

/** `data` with an edit applied. */
export function edited(data: JsonObject, { payload, removed }: Edit): JsonObject {
  return { ...omit(data, removed), ...payload }
}

/** One edit with the effect of both. */
export function joinEdits(first: Edit, second: Edit): Edit {
  const payload = edited(first.payload, second)
  const removed = [...new Set([...(first.removed ?? []), ...(second.removed ?? [])])].filter(
    (field) => !Object.hasOwn(payload, field),
  )
  return { payload, removed: removed.length > 0 ? removed : undefined }
}
