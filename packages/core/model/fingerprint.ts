import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import stringify from 'fast-json-stable-stringify'

/** A fingerprint is only ever compared with a few others, so 48 bits are plenty. */
const BYTES = 6

/** A short text by which some bytes or some JSON can be recognised later, without being kept. */
export function fingerprint(value: unknown): string {
  const bytes = value instanceof Uint8Array ? value : utf8ToBytes(stringify(value ?? null))
  return bytesToHex(sha256(bytes).subarray(0, BYTES))
}
