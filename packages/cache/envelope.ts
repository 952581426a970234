import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, concatBytes, utf8ToBytes } from '@noble/hashes/utils.js'

/** A value as it is stored: a description that survives JSON, and any number of byte strings. */
export interface Parts {
  meta: unknown
  bodies: Uint8Array<ArrayBuffer>[]
}

/** The line of JSON between the checksum and the bodies. */
interface Line {
  meta: unknown
  /** The tags that the entry was stored under. Version 0.1.0 did not write them. */
  tags?: string[]
  lengths: number[]
}

// It is part of the checksum, so raising it drops what older code wrote.
const FORMAT = 1
const CHECKSUM_BYTES = 32
const NEWLINE = 0x0a

/** Lays out a checksum, one line of JSON, and the bodies. */
export function seal({ key, tags }: { key: string; tags: readonly string[] }, { meta, bodies }: Parts): Uint8Array {
  const line = JSON.stringify({ meta, tags, lengths: bodies.map((body) => body.byteLength) })
  const bytes = concatBytes(new Uint8Array(CHECKSUM_BYTES), utf8ToBytes(`${line}\n`), ...bodies)
  bytes.set(checksum(key, bytes.subarray(CHECKSUM_BYTES)))
  return bytes
}

/** undefined unless these are exactly the bytes that `seal` made for this key. */
export function unseal(key: string, bytes: Uint8Array): (Parts & { tags: string[] }) | undefined {
  const content = bytes.subarray(CHECKSUM_BYTES)
  if (bytesToHex(bytes.subarray(0, CHECKSUM_BYTES)) !== bytesToHex(checksum(key, content))) return undefined

  let offset = content.indexOf(NEWLINE) + 1
  const line: Line = JSON.parse(new TextDecoder().decode(content.subarray(0, offset)))
  const bodies = line.lengths.map((length) => {
    offset += length
    // A copy, because a view would keep the whole envelope in memory.
    return new Uint8Array(content.subarray(offset - length, offset))
  })
  return { meta: line.meta, tags: line.tags ?? [], bodies }
}

function checksum(key: string, content: Uint8Array): Uint8Array {
  return sha256
    .create()
    .update(utf8ToBytes(`${FORMAT} ${key}\n`))
    .update(content)
    .digest()
}
