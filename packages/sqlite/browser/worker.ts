import { Driver } from './driver.js'
import { hasAccessHandles } from './pool.js'
import { guardFileSystem } from './pool-guards.js'
import { SQLocalProcessor } from './sqlocal.js'
import { type AccessHandle, joinWrites } from './write-buffer.js'

/** Only workers have it, so the DOM's types lack it. */
declare const FileSystemSyncAccessHandle: { prototype: AccessHandle }

if (hasAccessHandles()) {
  guardFileSystem()
  joinWrites(FileSystemSyncAccessHandle.prototype)
}

const processor = new SQLocalProcessor(new Driver())

self.onmessage = (event) => void processor.postMessage(event)
processor.onmessage = (message, transfer) => self.postMessage(message, { transfer })
