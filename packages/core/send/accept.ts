import { type Answer, type Failure, isUnreachable, type RowReading } from '../http/index.js'
import { type Item, isSameId, isServerId, NOT_AN_ID, type ServerId } from '../model/index.js'
import { confirm, type Evidence, isConclusive, type OperationContext, seenIn, withOperation } from '../replica/index.js'
import type { Draft } from '../storage/index.js'
import { frozenOf } from './exchange.js'
import { type Job, type LeaderContext, type RowReader, withClaimed } from './leader-context.js'
import { adoptIfMadeByIt, NOT_SHOWN_YET } from './look-up.js'
import { type Content, contentOf, isWholeRow } from './write-answer.js'

/**
 * Limits the reads after a write. Each may overlap a pull and prove nothing. After this many, the write is confirmed
 * anyway and the row is marked stale.
 */
const MAX_READS = 3

/**
 * Confirms a write that the server has accepted. Returns a failure if the response does not prove that it was applied.
 */
export async function acceptAnswer(
  leader: LeaderContext,
  job: Job,
  answer: Answer,
  read: RowReader,
): Promise<Failure | undefined> {
  const { model, operation } = job
  const leavesNoRow =
    operation.kind === 'delete' || (operation.kind === 'create' && operation.change.mode === 'send-only')
  if (leavesNoRow)
    return void (await withClaimed(leader, job, (draft, context) => confirm(draft, context, {}, leader.now())))

  const content = contentOf(model, answer, frozenOf(job))
  const isDeferred = answer.status === 202
  if (isDeferred && frozenOf(job).intent.id === undefined) return acceptReceipt(leader, job, answer, content.id, read)
  const { id, item } = (await renameIn(leader, job, content, read)) ?? content
  if (!isServerId(id)) {
    const problem = id === undefined ? 'the answer has no id. Check idField and unwrap.' : `the id ${NOT_AN_ID}`
    return untrusted(answer, `${model.name}: ${problem}`)
  }
  const known = { id, version: content.version, isDeferred, shown: content.shown }
  if (item && (await confirmWith(leader, job, known, { item }))) return undefined

  for (let reads = 0; reads < MAX_READS; reads++) {
    const reading = await read(model, id, operation.change.payload)
    // If the response was malformed or redirected to a web page, and the row cannot be read either, the response may
    // not have come from the API at all.
    const isGarbled = !!answer.fault || (answer.isText && !item)
    if (!reading.found && isGarbled) return untrusted(answer, `${model.name}: the answer is not the row.`)
    const isPage = !!reading.reply?.answer && isUnreachable(reading.reply)
    if (isPage && answer.redirectedTo !== undefined)
      return untrusted(answer, 'The answer was a redirect to a web page.')
    if (!reading.found) break
    if (reading.found !== 'gone' && (await leader.uploads?.showsReplacedFile(leader, job, reading.found))) break
    if (await confirmWith(leader, job, known, { item, reading })) return undefined
  }
  await confirmWith(leader, job, known, { item, isLast: true })
  return undefined
}

/**
 * Confirms the write if `item` or `reading` shows the current row, or if `isLast` is set. Returns false if another read
 * is needed.
 */
async function confirmWith(
  leader: LeaderContext,
  job: Job,
  { shown, ...known }: Evidence & Pick<Content, 'shown'> & { id: ServerId },
  { item, reading, isLast }: { item?: Item; reading?: RowReading; isLast?: boolean },
): Promise<boolean> {
  const { model } = job
  async function attempt(draft: Draft, context: OperationContext): Promise<'inconclusive' | undefined> {
    const found = item && isWholeRow(context, item) ? asAnswerTo(context, item) : undefined
    const inAnswer = await seenIn(draft, model, { found, stamp: context.operation.stamp ?? 0 })
    const seen = reading ? await seenIn(draft, model, reading) : inAnswer
    const afterUpload = shown && isWholeRow(context, shown) ? shown : undefined
    const answered = typeof inAnswer?.copy === 'object' ? inAnswer.copy : undefined
    const evidence = { ...known, seen, answered, afterUpload }
    if (!isLast && !(await isConclusive(draft, context, evidence))) return 'inconclusive'
    await confirm(draft, context, evidence, leader.now())
  }
  return (await withClaimed(leader, job, attempt, [{ collection: model.name, ids: [known.id] }])) !== 'inconclusive'
}

/**
 * A write's response may leave out fields, so its item counts as whole only if the stored copy was whole. `isWholeRow`
 * has checked that the item has all of that copy's fields.
 */
function asAnswerTo({ row }: OperationContext, item: Item): Item {
  return { ...item, isWhole: !!row.copy?.notes?.isWhole }
}

/**
 * Detects that a write has changed the row's id, as when a slug follows a title. A different id in the response may
 * also belong to a receipt or a duplicate. Unless an update returned the whole row, the new id therefore counts only if
 * reads show that it names a row and that the old id no longer names a separate one.
 */
async function renameIn(
  leader: LeaderContext,
  { model, key, operation }: Job,
  { id, renamed }: Content,
  read: RowReader,
): Promise<Content['renamed']> {
  if (!renamed) return undefined
  const { item } = renamed
  const row = await leader.journal.inspect((draft) => draft.row(key))
  const isRow = !!item && !!row && isWholeRow({ model, row, operation }, item)
  if (operation.kind === 'update' && isRow) return renamed
  if (operation.kind !== 'update' && !isRow) return undefined
  const old = await read(model, id as ServerId)
  if (old.found !== 'gone' && !isSameId(old.givenId, renamed.id)) return undefined
  return typeof (await read(model, renamed.id, operation.change.payload)).found === 'object' ? renamed : undefined
}

/**
 * Handles a 202 response to a create, whose row has no known id yet. The create stays queued until a read shows the
 * row.
 */
async function acceptReceipt(
  leader: LeaderContext,
  job: Job,
  answer: Answer,
  given: unknown,
  read: RowReader,
): Promise<Failure | undefined> {
  const id = isServerId(given) ? given : undefined
  const reading = id === undefined ? undefined : await read(job.model, id, job.operation.change.payload)
  await withClaimed(leader, job, async (draft, context) => {
    if (reading && (await adoptIfMadeByIt(draft, context, reading, leader.now()))) return
    const { row, operation } = context
    const progress = { ...operation.progress, receipt: { at: leader.now(), id } }
    draft.put(withOperation(row, { ...operation, progress }))
  })
  // If the operation was confirmed above, `storeReply` ignores this failure.
  return { verdict: 'unknown', answer, error: NOT_SHOWN_YET }
}

function untrusted(answer: Answer, reason: string): Failure {
  const message = answer.fault?.message ?? reason
  return { verdict: 'unknown', answer, error: { category: 'server', message, httpStatus: answer.status } }
}
