import type { FileStore } from 'holdfast'
import { unreadableError } from './errors.js'

/** Holds files in memory. */
export function memoryFiles(): FileStore {
  const files = new Map<string, Blob>()
  return {
    async write(id, content) {
      // Copy the bytes, because a Blob may stand for a file on disk that changes later.
      const reading = content instanceof Blob ? content.arrayBuffer() : new Response(content).arrayBuffer()
      const bytes = await reading.catch((cause: unknown) => Promise.reject(unreadableError(cause)))
      files.set(id, new Blob([bytes]))
      return bytes.byteLength
    },
    read: async (id) => files.get(id),
    remove: async (id) => void files.delete(id),
    list: async () => [...files.keys()],
  }
}
