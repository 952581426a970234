import { randomUUID } from 'node:crypto'
import { open, readFile, rename, rm, utimes, writeFile } from 'node:fs/promises'
import type { CacheEntry } from '../backend.js'
import { digest } from '../digest.js'

// A file is the hash of its label, the label as one line of JSON, and the entry's bytes. The caches check the
// bytes; the label has a check of its own because a damaged tag would let the entry escape its deletion.
const HASH_LENGTH = 64
const USUAL_LABEL_BYTES = 2048
const NEWLINE = 0x0a

/** An entry without its bytes. */
export interface Label extends Omit<CacheEntry, 'bytes'> {
  size: number
}

/** undefined if the file is gone, or is not an entry. */
export async function readEntry(path: string): Promise<CacheEntry | undefined> {
  const file = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error
  })
  return file ? parse(file) : undefined
}

/** Reads no more of the file than it must, so that opening a large cache is quick. */
export async function readLabel(path: string): Promise<(Label & { usedAt: number }) | undefined> {
  const file = await open(path)
  try {
    const { size, mtimeMs: usedAt } = await file.stat()
    const { buffer, bytesRead } = await file.read(Buffer.alloc(USUAL_LABEL_BYTES), 0, USUAL_LABEL_BYTES, 0)
    const start = buffer.includes(NEWLINE) ? buffer.subarray(0, bytesRead) : await file.readFile()
    const entry = parse(start)
    const unread = size - start.byteLength
    return entry && { tags: entry.tags, prefetched: entry.prefetched, size: entry.bytes.byteLength + unread, usedAt }
  } finally {
    await file.close()
  }
}

function parse(file: Buffer): CacheEntry | undefined {
  const end = file.indexOf(NEWLINE)
  const label = file.toString('utf8', HASH_LENGTH, end)
  if (file.toString('utf8', 0, HASH_LENGTH) !== digest(label)) return undefined
  return { ...JSON.parse(label), bytes: new Uint8Array(file.subarray(end + 1)) }
}

/** Renames a finished file into place. It does not sync: what a power cut tears fails its check. */
export async function writeEntry(path: string, { bytes, tags, prefetched }: CacheEntry): Promise<void> {
  const label = JSON.stringify({ tags, prefetched })
  const draft = `${path}.${randomUUID()}`
  try {
    await writeFile(draft, [`${digest(label)}${label}\n`, bytes], { mode: 0o600 })
    await markUsed(draft)
    await rename(draft, path)
  } catch (error) {
    await rm(draft, { force: true })
    throw error
  }
}

/** The modification time carries the order of use to the next process. The file system's own clock is too coarse. */
export function markUsed(path: string): Promise<void> {
  const seconds = (performance.timeOrigin + performance.now()) / 1000
  return utimes(path, seconds, seconds)
}
