import { Driver } from './driver.js'
import { patchFileSystem } from './file-system-patches.js'
import { hasAccessHandles } from './pool.js'
import { SQLocalProcessor } from './sqlocal.js'
import { type AccessHandle, coalesceWrites } from './write-buffer.js'

/** This class exists only in workers, so TypeScript's DOM types do not declare it. */
declare const FileSystemSyncAccessHandle: { prototype: AccessHandle }

if (hasAccessHandles()) {
  patchFileSystem()
  coalesceWrites(FileSystemSyncAccessHandle.prototype)
}

const processor = new SQLocalProcessor(new Driver())

self.onmessage = (event) => void processor.postMessage(event)
processor.onmessage = (message, transfer) => self.postMessage(message, { transfer })
