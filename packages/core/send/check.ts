import { isRepeatable, type OutboxItemEvent } from 'holdfast/machines'
import { type Failure, readRow } from '../http/index.js'
import { changedFields, type HoldfastError, isFileField } from '../model/index.js'
import {
  advance,
  canRepeat,
  canUseCopy,
  confirm,
  copyOf,
  fileRulesOf,
  findOperation,
  needsWholeItem,
  type OperationContext,
  prepare,
  refTargets,
  saveWithReplay,
  sendEvent,
  storeServerCopy,
} from '../replica/index.js'
import { eventOfFailure, eventOfRead } from './events.js'
import { type Job, type LeaderContext, type ReadTools, withClaimed } from './leader-context.js'
import { lookUp } from './look-up.js'

const LAGGING = { category: 'server', message: "The server does not show this row's last change yet." } as const

/** Reads the row, or uploads the files, that an operation in `checking` needs. Returns the job if the operation is to be sent now. */
export async function readBeforeSending(leader: LeaderContext, job: Job, tools: ReadTools): Promise<Job | undefined> {
  const { model, key, operation } = job
  const unsent = fileRulesOf(model)?.filesToUploadFirst(model, operation) ?? []
  if (unsent.length > 0) return void (await leader.uploads?.uploadFirst(leader, job, unsent, tools))
  if (operation.kind === 'create' && model.remote.ids === 'server') return void (await lookUp(leader, job, tools))

  const id = (await leader.journal.inspect((draft) => draft.row(key)))?.id
  if (id === undefined)
    return void (await withClaimed(leader, job, (draft, context) => sendEvent(draft, context, { type: 'released' })))
  const { stamp, reply, fault, ...reading } = await readRow(leader, model, id, tools.signal)
  tools.note(reply)
  // The server may refuse reads on a route that only takes writes. While the create's idempotency key is valid, it is
  // safe to send it again without the read.
  const hasLiveKey =
    operation.kind === 'create' &&
    !!operation.progress.request &&
    isRepeatable({ ...operation.progress, repeat: 'harmful' }, leader.now())
  const found = reading.found ?? (reply?.verdict === 'rejected' && hasLiveKey ? 'gone' : undefined)

  const isComparable = typeof found === 'object' && model.files.size > 0
  const { hasSent, hasEarlier } =
    (isComparable && (await leader.uploads?.compareFiles(leader, job, found, tools.signal))) || {}
  return withClaimed(leader, job, async (draft, context) => {
    const now = leader.now()
    const failure = [hasSent, hasEarlier].find((outcome) => typeof outcome === 'object')
    if (failure) return void sendEvent(draft, context, eventOfRead(failure, now))
    if (!found) return void sendEvent(draft, context, fault ? unusable(fault, now) : eventOfRead(reply as Failure, now))
    if (found !== 'gone') await draft.load(refTargets(model, [found.fields]))
    const news = found === 'gone' ? 'missing' : await copyOf(draft, model, found).catch((error: HoldfastError) => error)
    if (news instanceof Error)
      return void sendEvent(draft, context, {
        type: 'rejected',
        error: { category: 'configuration', message: news.message },
      })

    if (news !== 'missing' && found !== 'gone' && needsWholeItem(model, operation)) news.item = found

    if (hasSent && news !== 'missing' && leader.uploads?.hasSentValues(model, context.operation, news))
      return void (await confirm(draft, context, { id, seen: { copy: news, stamp }, hasSameFiles: true }, now))
    // A 404 is expected for an unconfirmed create, so write no tombstone.
    const isExpected = news === 'missing' && operation.kind === 'create' && !context.row.copy
    if (isExpected) draft.put({ ...context.row, stale: false })
    const lags = !isExpected && (await storeServerCopy(draft, model, context.row, news, stamp, now, reading.askedAt))
    const latest = async (): Promise<OperationContext> =>
      (await findOperation(draft, leader.models, key, operation.id)) ?? context
    const stored = await latest()
    if (leader.uploads && (hasEarlier || hasSent) && !stored.row.stale)
      saveWithReplay(draft, model, leader.uploads.withFoundFilesNamed(stored, { hasEarlier, hasSent }))
    const checked = await latest()
    if (lags && !canDoWithoutRead(checked))
      return void sendEvent(draft, checked, eventOfFailure({ verdict: 'retry', error: LAGGING }, now))
    if (!lags && checked.row.stale) return void sendEvent(draft, checked, { type: 'released' })
    if (mayUploadTwice(checked, now)) return void sendEvent(draft, checked, { type: 'notFound' })
    const preparing = advance(model, checked.operation, { type: 'checked' })
    const sending = await prepare(draft, { ...checked, operation: preparing }, leader.models, now)
    return sending && { ...job, operation: sending }
  })
}

/**
 * Whether the operation can use the stored copy when the read has lagged. It cannot if the server has just refused that
 * copy's version, or if the copy has a new file that may be this device's own. Only a read that shows that file can tell.
 */
function canDoWithoutRead(context: OperationContext): boolean {
  const { model, row, operation } = context
  if (operation.change.rebuffed) return false
  if (!row.copy) return true
  const hasNewFile = changedFields(model, operation.change.base ?? {}, row.copy.data).some(isFileField)
  if (hasNewFile && fileRulesOf(model)?.mustCompareFiles(context)) return false
  return canUseCopy(model, row.copy, operation)
}

/** Whether a file's own request may have been applied, so that sending it again could add the file a second time. */
function mayUploadTwice({ model, operation }: OperationContext, now: number): boolean {
  const { request, maybeApplied, insisted } = operation.progress
  return !!request?.separate && !!maybeApplied && !insisted && !canRepeat(model, operation, now)
}

function unusable({ code, message, httpStatus }: HoldfastError, now: number): OutboxItemEvent {
  if (code === 'invalid-config') return { type: 'rejected', error: { category: 'configuration', message } }
  return eventOfFailure({ verdict: 'retry', error: { category: 'server', message, httpStatus } }, now)
}
