import { omit } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import { loadRefTargets, NOT_AN_ID } from '../collections/refs.js'
import type { Failure } from '../http/failure-table.js'
import type { Answer } from '../http/transport.js'
import { isSameId, isServerId, type ServerId } from '../identity.js'
import { isPlainObject } from '../json.js'
import { confirm, type Evidence, isConclusive } from '../outbox/confirm.js'
import type { Subject } from '../outbox/decisions.js'
import type { Intent } from '../ports/remote.js'
import { copyOf, type Item, itemOf, pageOf } from '../pull/items.js'
import type { RowReading } from '../pull/read-row.js'
import type { Draft } from '../storage/draft.js'
import { frozenOf } from './exchange.js'
import { type Job, type Lead, type RowReader, withClaimed } from './lead.js'

/** Each read can cross with another pull. After this many, the row is confirmed and marked to be read later. */
const MAX_READS = 3

/** Confirms a write that the server has accepted. Returns a failure if the answer cannot be trusted that far. */
export async function accept(lead: Lead, job: Job, answer: Answer, read: RowReader): Promise<Failure | undefined> {
  const { model, operation } = job
  const { intent } = frozenOf(job)
  const finish = (reading: RowReading | undefined, evidence: Evidence): Promise<unknown> =>
    withClaimed(lead, job, async (draft, { row, operation }) => {
      await confirm(
        draft,
        model,
        [row, operation],
        { ...evidence, seen: await seenIn(draft, model, reading) },
        lead.now(),
      )
    })
  const untrusted = (message: string): Failure => ({
    verdict: 'unknown',
    answer,
    error: { category: 'server', message, httpStatus: answer.status },
  })

  if (operation.kind === 'delete' || (operation.kind === 'create' && operation.change.mode === 'send-only')) {
    return void (await finish(undefined, {}))
  }
  const { id, item } = contentOf(model, answer, intent)
  if (!isServerId(id)) {
    const problem = id === undefined ? 'the answer has no id. Check idField and unwrap.' : `the id ${NOT_AN_ID}`
    return untrusted(answer.fault?.message ?? `${model.name}: ${problem}`)
  }

  const confirmIfConclusive = (
    readingFor: (subject: Subject) => RowReading | undefined,
    direct: boolean,
  ): Promise<boolean | undefined> =>
    withClaimed(lead, job, async (draft, subject) => {
      const evidence = { id, direct, seen: await seenIn(draft, model, readingFor(subject)) }
      if (!(await isConclusive(draft, model, subject.row, evidence))) return false
      await confirm(draft, model, [subject.row, subject.operation], evidence, lead.now())
      return true
    })

  const asReading = (subject: Subject): RowReading | undefined =>
    item && isWholeRow(subject, item) ? { found: item, stamp: subject.operation.stamp ?? 0 } : undefined
  if (item && (await confirmIfConclusive(asReading, true)) !== false) return undefined

  for (let reads = 0; reads < MAX_READS; reads++) {
    const reading = await read(model, id)
    // Something that garbles its answers and cannot show the row may not be the API at all.
    if (!reading.found && answer.fault) return untrusted(answer.fault.message)
    if (!reading.found) break
    if ((await confirmIfConclusive(() => reading, false)) !== false) return undefined
  }
  return void (await finish(undefined, { id }))
}

export async function seenIn(draft: Draft, model: Model, reading: RowReading | undefined): Promise<Evidence['seen']> {
  if (!reading?.found) return undefined
  const { found, stamp } = reading
  if (found === 'gone') return { copy: found, stamp }
  await loadRefTargets(draft, model, [found.fields])
  return copyOf(draft, model, found).then(
    (copy) => ({ copy, stamp }),
    () => undefined,
  )
}

/** The row's id, and the item if the answer holds one with that id. */
function contentOf(model: Model, answer: Answer, intent: Intent): { id: unknown; item?: Item } {
  const orNothing = <T>(read: () => T): T | undefined => {
    try {
      return read()
    } catch {
      return undefined
    }
  }
  const raw = orNothing(() => pageOf(model, answer, intent).items[0])
  const given = orNothing(() => model.remote.item(raw, answer).id)
  const id = intent.kind === 'create' ? (given ?? intent.id) : intent.id
  const isAboutTheRow = given === undefined ? intent.kind !== 'action' : isSameId(given as ServerId, id as ServerId)
  return {
    id,
    item: isAboutTheRow && raw !== undefined ? orNothing(() => itemOf(model, raw, answer, id as ServerId)) : undefined,
  }
}

/** A receipt, or an echo of the changed fields, may pass a lenient schema. The row has all that was in it or sent. */
function isWholeRow({ model, row, operation }: Subject, { raw, fields }: Item): boolean {
  const covers = (whole: unknown, part: unknown): boolean =>
    isPlainObject(whole) &&
    Object.entries(isPlainObject(part) ? part : {}).every(([field, value]) => value === null || field in whole)
  return covers(fields, omit(operation.change.payload, model.serverFields)) && covers(raw, row.copy?.raw)
}
