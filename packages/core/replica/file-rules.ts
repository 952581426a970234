import { attachmentsOf, fieldsOfAttachments } from './attachments.js'
import { withFilesLeft, withServerNames } from './confirm-files.js'
import { mustCompareFiles } from './earlier-files.js'
import type { FileRules } from './file-rules-port.js'
import { filesToUploadFirst, laterFields, nextStep, uploadsAfterRefusal } from './file-steps.js'
import { checkFilesAreIn, filePartsOf } from './freeze-files.js'
import { shownFiles } from './held-files.js'

/** The rest of this folder gets these from `fileRulesOf`. */
export const fileRules: FileRules = {
  attachmentsOf,
  checkFilesAreIn,
  fieldsOfAttachments,
  filePartsOf,
  filesToUploadFirst,
  laterFields,
  mustCompareFiles,
  nextStep,
  shownFiles,
  uploadsAfterRefusal,
  withFilesLeft,
  withServerNames,
}
