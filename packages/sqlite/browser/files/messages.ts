import type { StorageFault } from '../../fault.js'

/** Asks the worker to write `blob` as the file `id`, in a folder that exists. */
export interface WriteRequest {
  folderPath: string
  id: string
  blob: Blob
}

/** The worker's answer. It has neither `size` nor `fault` if the Blob could not be read. */
export interface WriteOutcome {
  id: string
  size?: number
  fault?: StorageFault
}
