import { dequal } from 'dequal/lite'
import { isPlainObject, type JsonObject } from '../model/index.js'
import type { CopyNotes, ServerCopy } from './records.js'

/**
 * A copy as it is stored. Its `raw`, its `data` and the visible row are mostly the same, so only the differences are
 * kept.
 */
interface PackedCopy {
  version?: string | number
  /** Absent if it is the visible row. */
  data?: JsonObject
  /** The raw fields that are missing from `data` or have a different value there. */
  own?: Record<string, unknown>
  /** The fields of `data` that the raw copy lacks. */
  lacks?: string[]
  /** A raw copy that is not an object. */
  raw?: unknown
  notes?: CopyNotes
}

export function packCopy({ raw, data, version, notes }: ServerCopy, visible: JsonObject | undefined): PackedCopy {
  const hidden = data === visible ? undefined : data
  if (!isPlainObject(raw)) return { version, data: hidden, raw, notes }
  const own = Object.keys(raw)
    .filter((field) => !Object.hasOwn(data, field) || !dequal(raw[field], data[field]))
    .map((field) => [field, raw[field]])
  const lacks = Object.keys(data).filter((field) => !Object.hasOwn(raw, field))
  return { version, data: hidden, own: Object.fromEntries(own), lacks: lacks.length > 0 ? lacks : undefined, notes }
}

export function unpackCopy(
  { version, data: stored, own, lacks = [], raw, notes }: PackedCopy,
  visible: JsonObject,
): ServerCopy {
  const data = stored ?? visible
  if (!own) return { raw, data, version, notes }
  const whole = { ...data, ...own }
  for (const field of lacks) delete whole[field]
  return { raw: whole, data, version, notes }
}
