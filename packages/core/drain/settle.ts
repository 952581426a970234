import type { OutboxItemEvent } from 'holdfast/machines'
import type { Failure, Reply } from '../http/failure-table.js'
import { advance } from '../outbox/advance.js'
import { confirm } from '../outbox/confirm.js'
import { save, withOperation } from '../outbox/replay.js'
import { apply, type Subject } from '../outbox/subject.js'
import { store } from '../pull/receive.js'
import type { Draft } from '../storage/draft.js'
import { THIS_COMMIT } from '../storage/records.js'
import { accept } from './accept.js'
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
  if (!isToBeCompared) return apply(draft, subject, event)

  const version = operation.progress.request?.intent.version ?? row.copy?.version
  const rebuffed = withOperation(row, { ...next, change: { ...next.change, rebuffed: { version } } })
  if (verdict === 'gone') store(draft, model, rebuffed, undefined, operation.stamp ?? 0, now)
  // The new stamp keeps a read that is already under way from passing for the fresh one.
  else save(draft, model, { ...rebuffed, stale: true, stamp: THIS_COMMIT })
}

export function eventOf({ verdict, error, retryAt }: Failure, now: number): OutboxItemEvent {
  const setback = { error, now, retryAt, jitter: Math.random() }
  switch (verdict) {
    case 'auth':
      return { type: 'unauthorized', error }
    case 'retry':
      return { type: 'deferred', ...setback }
    case 'unknown':
      return { type: 'unanswered', ...setback }
    case 'aborted':
      return { type: 'abandoned', ...setback }
    case 'version-conflict':
    case 'gone':
      return { type: 'rebuffed', reason: 'stale', ...setback }
    case 'business-conflict':
      return { type: 'rebuffed', reason: 'business', ...setback }
    default:
      return { type: 'rejected', error }
  }
}

/** The sender stopped before it heard the answer. */
export function abandoned(now: number): OutboxItemEvent {
  return eventOf(
    { verdict: 'aborted', error: { category: 'network', message: 'The app closed before the answer came.' } },
    now,
  )
}
