import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'

/** A name for a file or a lock. It is short and in one case, whatever the length and characters of its parts. */
export function digest(...parts: string[]): string {
  // JSON keeps the parts apart, and escapes the lone surrogates that UTF-8 would merge.
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify(parts))).subarray(0, 16))
}
