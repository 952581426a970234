// Writes files to the origin private file system. Only a worker can flush a file to the disk. The database's worker is
// not used, because a large file would hold up every query.
import { faultOf } from '../../fault.js'
import type { WriteOutcome, WriteRequest } from './messages.js'

/** These exist only in workers, so TypeScript's DOM types do not declare them. */
interface AccessHandle {
  write(bytes: Uint8Array): number
  truncate(size: number): void
  flush(): void
  close(): void
}
type WorkerFileHandle = FileSystemFileHandle & { createSyncAccessHandle(): Promise<AccessHandle> }

const CHUNK_BYTES = 2 * 2 ** 20

self.onmessage = async ({ data: { id, blob, folderPath } }: MessageEvent<WriteRequest>) => {
  const outcome = await write(folderPath, id, blob).catch((error: unknown) => ({ fault: faultOf(error) }))
  self.postMessage({ id, ...outcome } satisfies WriteOutcome)
}

async function write(folderPath: string, id: string, blob: Blob): Promise<Omit<WriteOutcome, 'id'>> {
  let folder = await navigator.storage.getDirectory()
  for (const name of folderPath.split('/')) folder = await folder.getDirectoryHandle(name)
  const file = (await folder.getFileHandle(id, { create: true })) as WorkerFileHandle
  const handle = await file.createSyncAccessHandle()
  try {
    // Reserve the space first, so that a file that does not fit never takes the room that the database needs.
    handle.truncate(blob.size)
    const read = chunkReader(blob)
    let size = 0
    for (;;) {
      const chunk = await read().catch(() => undefined)
      // The file has changed or vanished since the user picked it.
      if (!chunk) return {}
      if (chunk.done) break
      size += chunk.value.byteLength
      // On a full disk, some browsers write fewer bytes than asked.
      if (handle.write(chunk.value) !== chunk.value.byteLength)
        return { fault: { code: 'storage-full', detail: "this site's quota is used up" } }
    }
    handle.flush()
    return { size }
  } finally {
    handle.close()
  }
}

/**
 * Reads every chunk into one buffer, so that a large file leaves no garbage. A chunk is valid until the next is read.
 */
function chunkReader(blob: Blob): () => Promise<ReadableStreamReadResult<Uint8Array>> {
  // Safari was late to support readers that bring their own buffer.
  if (!('ReadableStreamBYOBReader' in self)) {
    const reader = blob.stream().getReader()
    return () => reader.read()
  }
  const reader = blob.stream().getReader({ mode: 'byob' })
  // A read needs room for at least one byte, and a file that is empty or has vanished reports a size of 0.
  let buffer = new ArrayBuffer(Math.min(CHUNK_BYTES, blob.size + 1))
  return async () => {
    const chunk = await reader.read(new Uint8Array(buffer))
    if (chunk.value) buffer = chunk.value.buffer
    return chunk
  }
}
