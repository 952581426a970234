import { FileKeeper, RowFileReader, SaveQueue } from '../files/index.js'
import { fileRules } from '../replica/index.js'
import { uploads } from '../send/index.js'

/** The parts of the client that only files need. */
export interface FileEngine {
  FileKeeper: typeof FileKeeper
  RowFileReader: typeof RowFileReader
  SaveQueue: typeof SaveQueue
  rules: typeof fileRules
  uploads: typeof uploads
}

const engine: FileEngine = { FileKeeper, RowFileReader, SaveQueue, rules: fileRules, uploads }

/**
 * The value of `FileField.engine`. It reaches the client through the collection's options, so an app that does not
 * import `holdfast/files` does not get this code. Unstable: it may change in any release.
 */
export const unstable_fileEngine: object = engine
