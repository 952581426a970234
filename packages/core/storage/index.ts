// The database: its tables and formats, and the journal through which every change is committed as one batch.

export { countQueuedForOtherApis } from './base-url.js'
export { CommitLog } from './commit-log.js'
export { SELECT_CLOCK } from './commits-table.js'
export { restartOnNewCursorVersion } from './cursor-version.js'
export {
  CLEAR_READ_STATE,
  type DocumentRef,
  EPOCH,
  FENCE,
  type Fence,
  foreignDeletion,
  HOLD,
  ownDeletion,
  parseDocument,
  selectDocument,
  selectDocuments,
  textOf,
  UNREACHABLE,
} from './documents.js'
export { type Address, Draft } from './draft.js'
export {
  areUnused,
  countUploadsUnderWay,
  FILE_SWEEPS,
  markUsed,
  SELECT_FILE_IDS,
  selectCachedBeyond,
  selectUsedAmong,
  withoutAttachedFiles,
} from './files-table.js'
export { upgradeFormat } from './format.js'
export { addToHistory, limitHistory, removeHistoryPayloads, selectHistory } from './history.js'
export { type DraftChange, Journal, type PlannedChange } from './journal.js'
export {
  CLEAR_MEMBERS,
  deleteMembers,
  deleteMembersAmong,
  deleteMembersAt,
  insertMembers,
  type ListState,
  type Member,
  moveMembers,
  renameMember,
  selectPositions,
} from './list-members-table.js'
export { type Commit, type Hold, holdEnd, type RowChange, touches } from './notice.js'
export { type OutboxFilter, selectOperations, selectProblems } from './outbox-listing.js'
export {
  type Candidate,
  CLAIMED_OR_ATTENDED,
  dueAt,
  FIRST_OF_EACH_ROUTE,
  frozenCreatesAfter,
  havingOperation,
  inState,
  LEAST_TRIED_FIRST,
  NEWEST_UNTRIED,
  notBehindDelete,
  OUTBOX_IS_EMPTY,
  onRoutes,
  referringTo,
  type ScanOptions,
  SELECT_COUNTS,
  SELECT_NEXT_RETRY,
  SELECT_OLDEST_PENDING,
  SELECT_STATES,
  selectCandidates,
  selectCountsSince,
  selectFirstDeletes,
  selectNextAttempt,
  URGENT,
} from './outbox-scans.js'
export { CLEAR_OUTBOX, decodeOperation, type PlacedOperation, UNSAVED, unblockWaitersOf } from './outbox-table.js'
export {
  type Change,
  type CopyFingerprint,
  type CopyNotes,
  type FieldHistory,
  type Fold,
  type FrozenRequest,
  type HeldFile,
  isSettled,
  type LastWrite,
  mostUrgent,
  needsDecision,
  type OperationState,
  type Outcome,
  type Progress,
  type ReplacedValue,
  type ServerCopy,
  STATUS_OF_STATE,
  type StoredOperation,
  type StoredRow,
  THIS_COMMIT,
  type WireForm,
} from './records.js'
export { removeExpired } from './retention.js'
export {
  clearSortKeys,
  containingText,
  deleteRecords,
  fieldOf,
  inCollection,
  notCheckedBetween,
  referringToAny,
  selectAliases,
  selectKeys,
  selectStaleIds,
  selectUnmentioned,
  WITHHELD,
  withIds,
} from './rows-table.js'
export {
  emptyKeptItems,
  forgetKeptItemsBefore,
  forgetSupersededItems,
  type KeptItem,
  keptItem,
  selectKeptItems,
  selectKeptSummary,
} from './skipped-items.js'
export { all, join, limitTo, list, literal, present, raw, type Sql, sql } from './sql.js'
export { STAMP } from './stamps-table.js'
export {
  type CollectionState,
  collectionState,
  type FeedState,
  feedState,
  type ListingProgress,
  listingProgress,
  parseScopeName,
  revivedError,
  scopeName,
  storedError,
} from './sync-state.js'
