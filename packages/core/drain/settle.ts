import type { Failure, Reply } from '../http/failure-table.js'
import { advance, isAction } from '../outbox/advance.js'
import { sentBy, withSent } from '../outbox/authorship.js'
import { confirm } from '../outbox/confirm.js'
import { storeNews } from '../outbox/news.js'
import { save, withOperation } from '../outbox/replay.js'
import { apply, type Subject } from '../outbox/subject.js'
import type { Draft } from '../storage/draft.js'
import { THIS_COMMIT } from '../storage/records.js'
import { accept } from './accept.js'
import { eventOf } from './events.js'
import { type Job, type Lead, type RowReader, withClaimed } from './lead.js'

/** Stores what the server said to a write. */
export async function settle(lead: Lead, job: Job, reply: Reply, read: RowReader): Promise<void> {
  const failure = reply.verdict === 'confirmed' ? await accept(lead, job, reply.answer, read) : reply
  if (failure) await withClaimed(lead, job, (draft, subject) => fail(draft, subject, failure, lead.now()))
}

async function fail(draft: Draft, subject: Subject, failure: Failure, now: number): Promise<void> {
  const { model, row, operation } = subject
  if (failure.verdict === 'gone' && operation.kind === 'delete') return confirm(draft, subject, {}, now)

  // A row that has no id yet has no copy that could be stale.
  const verdict = failure.verdict === 'version-conflict' && row.id === undefined ? 'business-conflict' : failure.verdict
  const event = eventOf({ ...failure, verdict }, now)
  const next = advance(model, operation, event)
  const isToBeCompared = event.type === 'rebuffed' && event.reason === 'stale' && !next.progress.request
  // The network may have delivered the request twice, and the 409 be due to the first delivery. A read will tell.
  const mayBeOwnDoing =
    next.state === 'business-conflict' &&
    row.id !== undefined &&
    !isAction(operation.kind) &&
    (operation.kind === 'create' || next.progress.request?.keyKeptForMs !== undefined)
  if (mayBeOwnDoing) return save(draft, model, { ...withOperation(row, next), stale: true })
  if (!isToBeCompared) return apply(draft, subject, event)

  const version = operation.progress.request?.intent.version ?? row.copy?.version
  // The version may be stale because an earlier delivery of this very update was applied.
  const copy = row.copy && operation.kind === 'update' ? withSent(row.copy, sentBy(model, operation)) : row.copy
  const rebuffed = withOperation({ ...row, copy }, { ...next, change: { ...next.change, rebuffed: { version } } })
  if (verdict === 'gone') await storeNews(draft, model, rebuffed, 'deleted', operation.stamp ?? 0, now)
  // The new stamp keeps a read that is already under way from passing for the fresh one.
  else save(draft, model, { ...rebuffed, stale: true, stamp: THIS_COMMIT })
}
