/*
 * Reads the error bodies that most APIs send:
 *
 *   RFC 9457  { title, detail, errors: [{ detail, pointer }] }, or 'invalid-params': [{ name, reason }]
 *   ASP.NET   { title, errors: { Field: [message] } }
 *   Laravel   { message, errors: { field: [message] } }
 *   Rails     { field: [message], base: [message] }, the same under `errors`, or { errors: [message] }
 *   Django    { field: [message], non_field_errors: [message] }, nested for nested serializers, or [message]
 */
import type { ServerId } from 'holdfast'
import { isObject } from './is-object.js'

/** What is known of the request that was refused. */
interface RefusedRequest {
  id: ServerId | undefined
  idField: string
  /** Whether the request had a field that the server calls by this name. */
  wasSent(name: string): boolean
}

/** One message. Its path is empty if it is about the whole request. */
interface Entry {
  path: string[]
  text: string
}

/** The members that may hold a message for the whole request, in order of preference. */
const HEADLINES = ['detail', 'title', 'message', 'reason', 'error']
/** Exception handlers often add these beside the fields' messages. */
const STATUS_MEMBERS = ['status', 'status_code', 'code', 'success', 'detail', 'message']
/** Messages under these names are about the object that contains them. */
const WHOLE_OBJECT = ['non_field_errors', '__all__', 'base']

/** Returns the messages, with fields as dotted paths in the server's names, or undefined if the shape is unknown. */
export function usualMessages(
  body: unknown,
  request: RefusedRequest,
): { message?: string; fields: Record<string, string[]> } | undefined {
  const entries = entriesOfBody(body, request)
  if (entries.length === 0) return undefined
  const fields = new Map<string, string[]>()
  for (const { path, text } of entries) {
    const isOfObject = WHOLE_OBJECT.includes(path.at(-1) ?? '') && !(path.length === 1 && request.wasSent(path.join()))
    const name = (isOfObject ? path.slice(0, -1) : path).join('.')
    fields.set(name, [...(fields.get(name) ?? []), text])
  }
  const headline = firstText(body, HEADLINES)
  const general = (fields.get('') ?? []).filter((text) => !headline?.includes(text))
  fields.delete('')
  return { message: joined(headline ? [headline, ...general] : general), fields: Object.fromEntries(fields) }
}

function entriesOfBody(body: unknown, { id, idField, wasSent }: RefusedRequest): Entry[] {
  if (!isObject(body)) return Array.isArray(body) ? entriesOfErrors(body) : []
  // A 409 or 412 often carries the row itself. Its arrays of strings are data, even one that is called `errors`.
  if (id !== undefined && body[idField] !== undefined && String(body[idField]) === String(id)) return []

  const members = Object.entries(body).filter(([name, value]) => !STATUS_MEMBERS.includes(name) || isNested(value))
  const hasOnlyMessages = members.every(([, value]) => isMessageTree(value))
  const hasFieldCalledErrors =
    hasOnlyMessages && !firstText(body, HEADLINES) && (wasSent('errors') || members.length > 1)
  const errors = body['invalid-params'] ?? body.invalid_params ?? (hasFieldCalledErrors ? undefined : body.errors)
  if (errors !== undefined) return entriesOfErrors(errors)

  // A Django view that raises ValidationError({ field: message }) sends the message without a list around it.
  const hasOnlySentFields = Object.keys(body).every(
    (name) => typeof body[name] === 'string' && !HEADLINES.includes(name) && wasSent(name),
  )
  return hasOnlyMessages || hasOnlySentFields ? entriesOfTree(Object.fromEntries(members), []) : []
}

/** Reads a value that is known to hold errors: either a list of objects that each describe one, or a tree. */
function entriesOfErrors(errors: unknown): Entry[] {
  if (!Array.isArray(errors)) return firstText(errors, ['code']) ? [] : entriesOfTree(errors, [])
  return errors.flatMap((error, index): Entry[] => {
    if (typeof error === 'string') return entriesOfTree(error, [])
    if (isMessageTree(error)) return entriesOfTree(error, [String(index)])
    const text = firstText(error, HEADLINES)
    if (text === undefined) return []
    const pointer = firstText(error, ['pointer']) ?? firstText(error.source, ['pointer'])
    return [{ text, path: pointer ? pathOfPointer(pointer) : pathOfName(firstText(error, ['field', 'name']) ?? '') }]
  })
}

function entriesOfTree(tree: unknown, path: string[]): Entry[] {
  if (typeof tree === 'string') return tree === '' ? [] : [{ path, text: tree }]
  if (isObject(tree))
    return Object.entries(tree).flatMap(([name, value]) => entriesOfTree(value, [...path, ...pathOfName(name)]))
  if (!Array.isArray(tree)) return []
  return tree.flatMap((value, index) => {
    // Some APIs send each message as { message, code }.
    const text = typeof value === 'string' ? value : firstText(value, HEADLINES)
    return text === undefined ? entriesOfTree(value, [...path, String(index)]) : entriesOfTree(text, path)
  })
}

/** Whether a value holds nothing but lists of strings, at any depth. A row has other values too, such as its id. */
function isMessageTree(value: unknown): boolean {
  if (Array.isArray(value)) return value.every((each) => typeof each === 'string' || isMessageTree(each))
  return isObject(value) && Object.values(value).every(isMessageTree)
}

/** Splits 'lines[1].quantity', 'lines.1.quantity' or '$.lines[1].quantity' into its parts. */
function pathOfName(name: string): string[] {
  return name.replace(/^\$(?=$|[.[])/, '').match(/[^.[\]]+/g) ?? []
}

/** Splits a JSON Pointer (RFC 6901) into its parts. After a '#' it is also percent-encoded. */
function pathOfPointer(pointer: string): string[] {
  let plain = pointer.replace(/^#/, '')
  try {
    if (plain !== pointer) plain = decodeURIComponent(plain)
  } catch {
    // The server did not encode it, so the '%' is part of a name.
  }
  return (plain.match(/[^/]+/g) ?? []).map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'))
}

function firstText(object: unknown, names: string[]): string | undefined {
  const values = isObject(object) ? names.map((name) => object[name]) : []
  return values.find((value): value is string => typeof value === 'string' && value !== '')
}

function isNested(value: unknown): boolean {
  return typeof value === 'object' && value !== null
}

/** Rails ends its messages without a full stop, so those get a semicolon between them. */
function joined(texts: string[]): string | undefined {
  const separated = texts.map((text, index) => (index === texts.length - 1 || /\p{P}$/u.test(text) ? text : `${text};`))
  return separated.join(' ') || undefined
}
