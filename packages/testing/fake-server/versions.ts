import { isFields, problem, type Reply, type ServerRequest } from './messages.js'
import type { Settings } from './options.js'
import type { Entry, Fields } from './table.js'

export function etagOf({ version }: Entry): string {
  return `"${version}"`
}

/** A row as it is sent. */
function toItem(entry: Entry, { versions }: Settings): Fields {
  return versions ? { ...entry.row, version: entry.version, etag: etagOf(entry) } : entry.row
}

/** A row as a list or the feed sends it. */
export function toSummary(entry: Entry, settings: Settings): Fields {
  const fields = Object.entries(toItem(entry, settings))
  return Object.fromEntries(fields.filter(([name]) => !settings.detailFields.includes(name)))
}

export function itemReply(status: number, entry: Entry, settings: Settings): Reply {
  return { status, headers: settings.versions ? { etag: etagOf(entry) } : {}, body: toItem(entry, settings) }
}

/** The fields that a request may set. */
export function writableFields({ body = {} }: ServerRequest, { versions }: Settings): Fields {
  if (!isFields(body)) throw problem(400, 'Send a JSON object.')
  const reserved = versions ? ['id', 'version', 'etag'] : ['id']
  return Object.fromEntries(Object.entries(body).filter(([name]) => !reserved.includes(name)))
}

/** Refuses a write made on another version. One that names no version goes ahead. */
export function requireCurrent({ headers, query, body }: ServerRequest, entry: Entry, { versions }: Settings): void {
  if (!versions) return
  const tags = headers['if-match']?.split(',').map((tag) => tag.trim())
  if (tags && !tags.includes('*') && !tags.includes(etagOf(entry))) {
    throw problem(412, 'The row has changed since that ETag was read.')
  }
  const version = (isFields(body) ? body.version : undefined) ?? query.version
  if (version !== undefined && String(version) !== String(entry.version)) {
    throw problem(409, 'The row has changed since that version was read.')
  }
}
