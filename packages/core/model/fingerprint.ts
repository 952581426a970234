import stringify from 'fast-json-stable-stringify'
import { Digest } from './digest.js'

/** A fingerprint is only ever compared with a few others, so 48 bits are plenty. */
const HEX_DIGITS = 12

const encoder = new TextEncoder()

/** A short text by which some bytes or some JSON can be recognised later, without being kept. */
export function fingerprint(value: unknown): string {
  const digest = new Digest()
  digest.add(value instanceof Uint8Array ? value : encoder.encode(stringify(value ?? null)))
  return digest.toString().slice(0, HEX_DIGITS)
}
