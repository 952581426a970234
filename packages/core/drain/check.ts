import { isRepeatable, type OutboxItemEvent } from 'holdfast/machines'
import { loadRefTargets } from '../collections/refs.js'
import type { HoldfastError } from '../errors.js'
import type { Failure } from '../http/failure-table.js'
import { advance } from '../outbox/advance.js'
import { storeNews } from '../outbox/news.js'
import { canUseCopy, prepare } from '../outbox/prepare.js'
import { apply, findSubject, type Subject } from '../outbox/subject.js'
import { copyOf } from '../pull/items.js'
import { readRow } from '../pull/read-row.js'
import { eventOf, eventOfRead } from './events.js'
import { type Job, type Lead, withClaimed } from './lead.js'
import { lookUp, type ReadTools } from './look-up.js'

const LAGGING = { category: 'server', message: "The server does not show this row's last change yet." } as const

/** Does the reading that an operation needs first. Returns the operation if it is now to be sent. */
export async function check(lead: Lead, job: Job, tools: ReadTools): Promise<Job | undefined> {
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
    const news = found === 'gone' ? 'missing' : await copyOf(draft, model, found).catch((error: HoldfastError) => error)
    if (news instanceof Error)
      return void apply(draft, subject, {
        type: 'rejected',
        error: { category: 'configuration', message: news.message },
      })

    // A 404 is expected for an unconfirmed create, so write no tombstone.
    const isExpected = news === 'missing' && operation.kind === 'create' && !subject.row.copy
    if (isExpected) draft.put({ ...subject.row, stale: false })
    const lags = !isExpected && (await storeNews(draft, model, subject.row, news, stamp, now))
    const checked = (await findSubject(draft, lead.models, key, operation.id)) ?? subject
    if (lags && !canDoWithoutRead(checked))
      return void apply(draft, checked, eventOf({ verdict: 'retry', error: LAGGING }, now))
    if (!lags && checked.row.stale) return void apply(draft, checked, { type: 'released' })
    const preparing = advance(model, checked.operation, { type: 'checked' })
    const sending = await prepare(draft, { ...checked, operation: preparing }, lead.models, now)
    return sending && { ...job, operation: sending }
  })
}

/** A read that lags shows nothing new. The stored copy will do, unless the server has just called it stale. */
function canDoWithoutRead({ model, row: { copy }, operation }: Subject): boolean {
  return !operation.change.rebuffed && (!copy || canUseCopy(model, copy, operation))
}

function unusable({ code, message, httpStatus }: HoldfastError, now: number): OutboxItemEvent {
  if (code === 'invalid-config') return { type: 'rejected', error: { category: 'configuration', message } }
  return eventOf({ verdict: 'retry', error: { category: 'server', message, httpStatus } }, now)
}
