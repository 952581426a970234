import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'

/** Hashes `parts` into a name for a file or a lock. The name is short and in lower case, whatever `parts` contain. */
export function digest(...parts: string[]): string {
  // JSON keeps ['a', 'bc'] distinct from ['ab', 'c']. It also escapes lone surrogates, which UTF-8 encoding would all
  // turn into the same character.
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify(parts))).subarray(0, 16))
}
