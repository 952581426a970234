import { isRepeatable, type OutboxItemEvent } from 'holdfast/machines'
import { type Failure, readRow } from '../http/index.js'
import type { HoldfastError } from '../model/index.js'
import {
  advance,
  canUseCopy,
  copyOf,
  findOperation,
  loadRefTargets,
  type OperationContext,
  prepare,
  sendEvent,
  storeServerCopy,
} from '../replica/index.js'
import { eventOfFailure, eventOfRead } from './events.js'
import { type Job, type LeaderContext, withClaimed } from './leader-context.js'
import { lookUp, type ReadTools } from './look-up.js'

const LAGGING = { category: 'server', message: "The server does not show this row's last change yet." } as const

/** Reads the row that an operation in `checking` needs. Returns the job if the operation is to be sent now. */
export async function readBeforeSending(leader: LeaderContext, job: Job, tools: ReadTools): Promise<Job | undefined> {
  const { model, key, operation } = job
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

  return withClaimed(leader, job, async (draft, context) => {
    const now = leader.now()
    if (!found) return void sendEvent(draft, context, fault ? unusable(fault, now) : eventOfRead(reply as Failure, now))
    if (found !== 'gone') await loadRefTargets(draft, model, [found.fields])
    const news = found === 'gone' ? 'missing' : await copyOf(draft, model, found).catch((error: HoldfastError) => error)
    if (news instanceof Error)
      return void sendEvent(draft, context, {
        type: 'rejected',
        error: { category: 'configuration', message: news.message },
      })

    // A 404 is expected for an unconfirmed create, so write no tombstone.
    const isExpected = news === 'missing' && operation.kind === 'create' && !context.row.copy
    if (isExpected) draft.put({ ...context.row, stale: false })
    const lags = !isExpected && (await storeServerCopy(draft, model, context.row, news, stamp, now))
    const checked = (await findOperation(draft, leader.models, key, operation.id)) ?? context
    if (lags && !canDoWithoutRead(checked))
      return void sendEvent(draft, checked, eventOfFailure({ verdict: 'retry', error: LAGGING }, now))
    if (!lags && checked.row.stale) return void sendEvent(draft, checked, { type: 'released' })
    const preparing = advance(model, checked.operation, { type: 'checked' })
    const sending = await prepare(draft, { ...checked, operation: preparing }, leader.models, now)
    return sending && { ...job, operation: sending }
  })
}

/**
 * Whether the operation can use the stored copy when the read has lagged. It cannot if the server has just refused that
 * copy's version.
 */
function canDoWithoutRead({ model, row: { copy }, operation }: OperationContext): boolean {
  return !operation.change.rebuffed && (!copy || canUseCopy(model, copy, operation))
}

function unusable({ code, message, httpStatus }: HoldfastError, now: number): OutboxItemEvent {
  if (code === 'invalid-config') return { type: 'rejected', error: { category: 'configuration', message } }
  return eventOfFailure({ verdict: 'retry', error: { category: 'server', message, httpStatus } }, now)
}
