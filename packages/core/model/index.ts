// The bottom layer: errors, JSON, ids, schemas, collection definitions and the ports. It has no state and does no I/O.

export { abortable, sleep, withinMs } from './abortable.js'
export { errorReporter, type OnError, reporting, threwMessage } from './app-errors.js'
export { type BigInteger, bigIntegersIn, parseExactly } from './big-integers.js'
export {
  type Action,
  type AnyCollectionOptions,
  type CollectionOptions,
  type ConflictStrategy,
  collection,
  type Untyped,
  type WriteMode,
} from './definition.js'
export { Digest } from './digest.js'
export { closedError, type ErrorCode, HoldfastError, invalidResponse, messageOf } from './errors.js'
export type { Emit, RunningMachine, SyncEvent } from './events.js'
export {
  changedFields,
  type Edit,
  editBetween,
  edited,
  fieldsOf,
  isSameValue,
  isStoredAs,
  joinEdits,
  omit,
  partOf,
  pick,
  tidyText,
  valuesOf,
  withFieldsFrom,
  withTidyTexts,
} from './fields.js'
export type { DownloadContext, FileField, FileTransfer, OpenFile, UploadContext } from './file-port.js'
export {
  FILE_MARK,
  fileField,
  fileFieldsIn,
  isFileField,
  isLocalFile,
  type LocalFile,
  localFilesIn,
  locateFile,
  PROOF_BYTES,
  publicName,
  withFilesOf,
  withoutFiles,
  withServerFiles,
} from './file-values.js'
export { fingerprint } from './fingerprint.js'
export { type SpaceFreer, withRoom } from './free-space.js'
export type { Handover, HandoverOutbox } from './handover-port.js'
export { isSameId, isServerId, type Key, NOT_AN_ID, newId, type ServerId } from './identity.js'
export { fieldsOfItem, type Item, itemOf } from './item.js'
export { isPlainObject, type Json, type JsonObject } from './json.js'
export { type Limits, limitsOf, MAX_TIMER_MS } from './limits.js'
export { local } from './local.js'
export { changedParts, overlapTest, type Part, partOfKey, withParts } from './merge-rules.js'
export { type Model, type Models, modelNamed, modelOrStandIn, modelsOf, type Ref } from './model.js'
export { nextTask, Pacer } from './pacer.js'
export type { Below, PathEntry } from './paths.js'
export { EACH, mapAt, mapElements, stepsIn, valuesAt } from './paths.js'
export type {
  Intent,
  Params,
  Remote,
  RemoteItem,
  RemotePage,
  RemoteRequest,
  RemoteResponse,
  Verdict,
} from './remote-port.js'
export {
  below,
  checkRequest,
  encodeBody,
  encodeRequest,
  type Fetch,
  type HttpRequest,
  WRITE_METHODS,
} from './requests.js'
export { dataAsRead, type FileChanges, noteSource, type Row, type StampedRow, type SyncStatus } from './row.js'
export type {
  Alarm,
  Courier,
  Parcel,
  Receipt,
  Scheduler,
  WakeReason,
} from './scheduler-port.js'
export type { Search, SearchContext } from './search-port.js'
export type { Connection, FileStore, SqlRow, SqlValue, Statement, Store } from './store-port.js'
export { FOLDING_VERSION, foldText, sortKeyOf, textOfSortKey } from './text.js'
