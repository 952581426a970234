import { etag, type Versioning, versionField } from 'holdfast/rest'
import { literal } from '../../source-text.js'
import { call } from '../format.js'
import type { RowCopy } from './row-route.js'

const VERSION_FIELD = /^_*((lock|row)_?)?(version|rev|revision|etag|v)$/i

/** One way in which a write may tell the server which version of the row it is based on. */
export interface VersionStyle {
  usesEtag: boolean
  /** What the write carries, for the report. */
  description: string
  versioning: Versioning
  /** The option's source text, for a server that refuses a stale write with this status. */
  code(conflictStatus: number): string
}

/** The styles that a row seems to offer. Only a stale write can show whether the server checks them. */
export function versionStyles({ answer, row }: RowCopy): VersionStyle[] {
  const fields = Object.keys(row).filter((key) => VERSION_FIELD.test(key) && /^(string|number)$/.test(typeof row[key]))
  const tag = answer.headers.get('etag')
  const fieldStyles = fields.map(fieldStyle)
  if (!tag)
    return [...fields.filter((field) => /etag/i.test(field)).map((field) => etagStyle(field, false)), ...fieldStyles]
  const field = fields.find((name) => bareTag(String(row[name])) === bareTag(tag))
  return [etagStyle(field, isWeak(tag) && field === undefined), ...fieldStyles]
}

/** Says in a sentence which ETag and which version fields the row has. */
export function describeVersions(copy: RowCopy): string {
  const tag = copy.answer.headers.get('etag')
  const header = tag ? `a ${isWeak(tag) ? 'weak' : 'strong'} ETag` : 'no ETag'
  const fields = versionStyles(copy).filter(({ usesEtag }) => !usesEtag)
  return `A row has ${header}, and ${fields.map(({ description }) => description).join(' and ') || 'no version field'}.`
}

function etagStyle(field: string | undefined, weakenedByProxy: boolean): VersionStyle {
  return {
    usesEtag: true,
    description: weakenedByProxy ? 'If-Match without the W/' : 'If-Match',
    versioning: etag({ field, weakenedByProxy }),
    code: () => call('etag', { field: field && literal(field), weakenedByProxy: weakenedByProxy ? 'true' : undefined }),
  }
}

function fieldStyle(field: string): VersionStyle {
  return {
    usesEtag: false,
    description: `the field ${literal(field)}`,
    versioning: versionField(field),
    // Without `conflictStatus`, a 409 would count as stale too.
    code: (status) => `versionField(${literal(field)}${status === 409 ? '' : `, { conflictStatus: ${status} }`})`,
  }
}

const isWeak = (tag: string): boolean => /^W\//i.test(tag)
const bareTag = (tag: string): string => tag.replace(/^(W\/)?"|"$/gi, '')
