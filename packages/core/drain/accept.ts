import { NOT_AN_ID } from '../collections/refs.js'
import type { Failure } from '../http/failure-table.js'
import type { Answer } from '../http/transport.js'
import { isServerId, type ServerId } from '../identity.js'
import { confirm, isConclusive, seenIn } from '../outbox/confirm.js'
import type { Subject } from '../outbox/subject.js'
import type { Item } from '../pull/items.js'
import type { RowReading } from '../pull/read-row.js'
import type { Draft } from '../storage/draft.js'
import { frozenOf } from './exchange.js'
import { type Job, type Lead, type RowReader, withClaimed } from './lead.js'
import { contentOf, isWholeRow } from './write-answer.js'

/** Each read can cross with another pull. After this many, the row is confirmed and marked to be read later. */
const MAX_READS = 3

/** Confirms a write that the server has accepted. Returns a failure if the answer cannot be trusted that far. */
export async function accept(lead: Lead, job: Job, answer: Answer, read: RowReader): Promise<Failure | undefined> {
  const { model, operation } = job
  const leavesNoRow =
    operation.kind === 'delete' || (operation.kind === 'create' && operation.change.mode === 'send-only')
  if (leavesNoRow) return confirmUnseen(lead, job)

  const { id, item } = contentOf(model, answer, frozenOf(job).intent)
  if (!isServerId(id)) {
    const problem = id === undefined ? 'the answer has no id. Check idField and unwrap.' : `the id ${NOT_AN_ID}`
    return untrusted(answer, `${model.name}: ${problem}`)
  }
  if (item && (await confirmIfConclusive(lead, job, id, { answered: item }))) return undefined

  for (let reads = 0; reads < MAX_READS; reads++) {
    const reading = await read(model, id)
    // Something that garbles its answers and cannot show the row may not be the API at all.
    if (!reading.found && answer.fault) return untrusted(answer, answer.fault.message)
    if (!reading.found) break
    if (await confirmIfConclusive(lead, job, id, { reading })) return undefined
  }
  return confirmUnseen(lead, job, id)
}

/** Tells whether the operation is now settled. */
async function confirmIfConclusive(
  lead: Lead,
  job: Job,
  id: ServerId,
  { answered, reading }: { answered?: Item; reading?: RowReading },
): Promise<boolean> {
  const { model } = job
  async function attempt(draft: Draft, subject: Subject): Promise<'inconclusive' | undefined> {
    if (answered && !isWholeRow(subject, answered)) return 'inconclusive'
    const seen = await seenIn(draft, model, reading ?? { found: answered, stamp: subject.operation.stamp ?? 0 })
    const evidence = { id, seen, direct: !!answered }
    if (!(await isConclusive(draft, subject, evidence))) return 'inconclusive'
    await confirm(draft, subject, evidence, lead.now())
  }
  return (await withClaimed(lead, job, attempt, [{ collection: model.name, id }])) !== 'inconclusive'
}

async function confirmUnseen(lead: Lead, job: Job, id?: ServerId): Promise<undefined> {
  await withClaimed(lead, job, (draft, subject) => confirm(draft, subject, { id }, lead.now()))
}

function untrusted(answer: Answer, reason: string): Failure {
  const message = answer.fault?.message ?? reason
  return { verdict: 'unknown', answer, error: { category: 'server', message, httpStatus: answer.status } }
}
