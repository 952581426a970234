import { HoldfastError } from 'holdfast'
import type { Codec } from './tiers.js'

/** A loaded value, held as bytes: its weight is then known, and no caller can change another's copy. */
export interface Snapshot {
  kind: 'json' | 'bytes'
  loadedAt: number
  bytes: Uint8Array<ArrayBuffer>
}

/** Lays a snapshot out for the tiers. */
export const snapshotCodec: Codec<Snapshot> = {
  sizeOf: ({ bytes }) => bytes.byteLength,
  toParts: ({ bytes, ...meta }) => ({ meta, bodies: [bytes] }),
  fromParts: ({ meta, bodies: [bytes] }) => ({ ...(meta as Snapshot), bytes: bytes as Snapshot['bytes'] }),
}

/** Refuses a value that would come back as something else. */
export function takeSnapshot(resource: string, value: unknown, loadedAt: number): Snapshot {
  if (value instanceof Uint8Array) return { kind: 'bytes', loadedAt, bytes: new Uint8Array(value) }
  try {
    return { kind: 'json', loadedAt, bytes: new TextEncoder().encode(JSON.stringify(value, onlyPlainJson)) }
  } catch (cause) {
    throw new HoldfastError(
      'invalid-data',
      `${resource}: the loaded value cannot be cached (${(cause as Error).message}). ` +
        'Return plain JSON or a Uint8Array from load, and null for "nothing".',
      { cause },
    )
  }
}

/** A copy of the value that is the caller's own. */
export function restore({ kind, bytes }: Snapshot): unknown {
  return kind === 'bytes' ? bytes.slice() : JSON.parse(new TextDecoder().decode(bytes))
}

function onlyPlainJson(this: Record<string, unknown>, field: string, value: unknown): unknown {
  // `value` has already been through toJSON, which would hide a Date.
  const original = this[field]
  const isAbsentField = original === undefined && field !== '' && !Array.isArray(this)
  if (isAbsentField || isPlain(original)) return value
  throw new TypeError(`${field === '' ? 'it' : `"${field}"`} is not plain JSON`)
}

function isPlain(value: unknown): boolean {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)
  return value === null || Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value))
}
