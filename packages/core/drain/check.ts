import { isRepeatable, type OutboxItemEvent } from 'holdfast/machines'
import { loadRefTargets } from '../collections/refs.js'
import type { HoldfastError } from '../errors.js'
import { type Failure, type Reply, requestFailed } from '../http/failure-table.js'
import { isServerId } from '../identity.js'
import { advance } from '../outbox/advance.js'
import { confirm, seenIn } from '../outbox/confirm.js'
import { prepare } from '../outbox/prepare.js'
import { apply, findSubject } from '../outbox/subject.js'
import type { Params } from '../ports/remote.js'
import { copyOf } from '../pull/items.js'
import { readRow } from '../pull/read-row.js'
import { store } from '../pull/receive.js'
import { frozenOf } from './exchange.js'
import { type Job, type Lead, withClaimed } from './lead.js'
import { eventOf } from './settle.js'

export interface CheckTools {
  signal: AbortSignal
  /** Tells the drain how a request went. */
  note(reply: Reply | undefined): void
}

/** Does the reading that an operation needs first. Returns the operation if it is now to be sent. */
export async function check(lead: Lead, job: Job, tools: CheckTools): Promise<Job | undefined> {
  const { model, key, operation } = job
  if (operation.kind === 'create' && model.remote.ids === 'server') return void (await lookUp(lead, job, tools))

  const id = (await lead.journal.inspect((draft) => draft.row(key)))?.id
  if (id === undefined)
    return void (await withClaimed(lead, job, (draft, subject) => apply(draft, subject, { type: 'released' })))
  const { stamp, reply, fault, ...reading } = await readRow(lead, model, id, tools.signal)
  tools.note(reply)
  // A route may take only writes. Under a live key, the create can go again without the read.
  const hasLiveKey =
    operation.kind === 'create' &&
    !!operation.progress.request &&
    isRepeatable({ ...operation.progress, repeat: 'harmful' }, lead.now())
  const found = reading.found ?? (reply?.verdict === 'rejected' && hasLiveKey ? 'gone' : undefined)

  return withClaimed(lead, job, async (draft, subject) => {
    const now = lead.now()
    if (!found) return void apply(draft, subject, fault ? unusable(fault, now) : eventOfRead(reply as Failure, now))
    if (found !== 'gone') await loadRefTargets(draft, model, [found.fields])
    const copy = found === 'gone' ? undefined : await copyOf(draft, model, found).catch((error: HoldfastError) => error)
    if (copy instanceof Error)
      return void apply(draft, subject, {
        type: 'rejected',
        error: { category: 'configuration', message: copy.message },
      })

    // A row that is still to be made has not been deleted.
    if (copy || operation.kind !== 'create' || subject.row.copy) store(draft, model, subject.row, copy, stamp, now)
    else draft.put({ ...subject.row, stale: false })
    const checked = (await findSubject(draft, lead.models, key, operation.id)) ?? subject
    if (checked.row.stale) return void apply(draft, checked, { type: 'released' })
    const preparing = advance(model, checked.operation, { type: 'checked' })
    const sending = await prepare(draft, { ...checked, operation: preparing }, lead.models, now)
    return sending && { ...job, operation: sending }
  })
}

/** Asks the app to find the row that a create with an unknown outcome may have made. */
async function lookUp(lead: Lead, job: Job, { signal, note }: CheckTools): Promise<void> {
  const { model } = job
  let failure: Failure | undefined
  const get = async (path: string, query?: Params): Promise<unknown> => {
    const reply = await lead.gateway.send(
      { request: { method: 'GET', path, query }, intent: { kind: 'list' }, purpose: 'read' },
      signal,
    )
    note(reply)
    if (reply.verdict === 'confirmed')
      return reply.answer.fault ? Promise.reject(reply.answer.fault) : reply.answer.body
    if (['retry', 'unknown', 'auth', 'aborted'].includes(reply.verdict)) failure = reply
    throw requestFailed(model.name, reply.error)
  }
  const search = async (): Promise<unknown> =>
    model.remote.findCreated?.(structuredClone(frozenOf(job).intent.data), get)
  const id = await search().catch(() => undefined)

  if (!isServerId(id)) {
    const event: OutboxItemEvent = failure ? eventOfRead(failure, lead.now()) : { type: 'notFound' }
    return withClaimed(lead, job, (draft, subject) => apply(draft, subject, event))
  }
  const reading = await readRow(lead, model, id, signal)
  note(reading.reply)
  await withClaimed(lead, job, async (draft, subject) => {
    await draft.loadIds(model.name, [id])
    const holder = draft.withId(model.name, id)
    // A search by content may find a row that another create of ours made, or that was there before.
    const isAnother =
      !!holder?.copy && (holder.createdStamp !== undefined || holder.stamp <= (subject.operation.stamp ?? 0))
    if (reading.found === 'gone' || isAnother) return apply(draft, subject, { type: 'notFound' })
    const evidence = { id, adopted: true, seen: await seenIn(draft, model, reading) }
    await confirm(draft, subject, evidence, lead.now())
  })
}

/** A read changes nothing, so its outcome is never in doubt, and it cannot be in conflict. */
function eventOfRead(failure: Failure, now: number): OutboxItemEvent {
  const { verdict } = failure
  if (verdict === 'retry' || verdict === 'unknown') return eventOf({ ...failure, verdict: 'retry' }, now)
  return eventOf(verdict === 'auth' || verdict === 'aborted' ? failure : { ...failure, verdict: 'rejected' }, now)
}

function unusable({ code, message, httpStatus }: HoldfastError, now: number): OutboxItemEvent {
  if (code === 'invalid-config') return { type: 'rejected', error: { category: 'configuration', message } }
  return eventOf({ verdict: 'retry', error: { category: 'server', message, httpStatus } }, now)
}
