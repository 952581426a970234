// Every rule for changing a row: queueing a write, replaying it, confirming it, receiving the server's copy, and
// settling a conflict. Each works on a draft. Nothing here uses the network or a timer.

export { advance, canRepeat, isAction } from './advance.js'
export { sentBy, withSent } from './authorship.js'
export { cancel, type Undo } from './cancel.js'
export { confirm, type Evidence, isConclusive } from './confirm.js'
export { copyOf, seenIn } from './copy-of-item.js'
export { amend, insist, retry } from './decisions.js'
export { dropStoredUnknownFields, needsWholeItem } from './declared-fields.js'
export { applyDeleteRules } from './delete-rules.js'
export { discard } from './discard.js'
export { earlierFiles, withFoundFilesNamed } from './earlier-files.js'
export { matchesExactly, reviewEchoes } from './echoes.js'
export { fileRules } from './file-rules.js'
export { type Attachment, attachesFiles, fileRulesOf } from './file-rules-port.js'
export {
  contestsFile,
  laterFields,
  mayHaveUploaded,
  sentFiles,
} from './file-steps.js'
export { declaredFile, placeholderOf } from './freeze-files.js'
export { type FileTurnover, heldFileOf, relocateFiles, updateHeldFiles } from './held-files.js'
export { isWithin, NOT_FOUND_MS } from './lagging-reads.js'
export { migrate } from './migrate.js'
export { netChangeOf } from './net-change.js'
export { findOperation, type OperationContext, sendEvent } from './operation-context.js'
export { listedOperationOf, type Operation, operationOf } from './operations.js'
export { type OutcomeCell, Outcomes, outcomeOf, settleCell } from './outcomes.js'
export { canUseCopy, needsCopy, prepare } from './prepare.js'
export { type Problem, problemOf } from './problems.js'
export { type Delivery, readsOf, receive, type SkippedItem } from './receive.js'
export { holds } from './reconcile.js'
export { NotOnServer, refTargets, withServerIds } from './refs.js'
export { replayIfInvalid, saveWithReplay, withOperation } from './replay.js'
export { movesRow, routeOf, routesToRead } from './route.js'
export { SentCreates } from './sent-creates.js'
export { storeGone, storeServerCopy } from './server-copy.js'
export { dropAll, keep } from './settlement.js'
export type { Target } from './targets.js'
export { STATE_VALUES } from './transitions.js'
export { planAction, planCreate, planDelete, planUpdate, type WritePlan } from './writes.js'
