import { withFoundFilesNamed } from '../replica/index.js'
import { compareFiles, hasSentValues, showsReplacedFile } from './find-upload.js'
import type { Uploads } from './leader-context.js'
import { sendWithFiles } from './upload.js'
import { uploadFirst } from './upload-first.js'
import { roomForUploads } from './upload-slots.js'

/** The rest of this folder gets these through its context, so that a bundler can drop them from an app without files. */
export const uploads: Uploads = {
  compareFiles,
  hasSentValues,
  roomForUploads,
  sendWithFiles,
  showsReplacedFile,
  uploadFirst,
  withFoundFilesNamed,
}
