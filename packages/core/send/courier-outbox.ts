import type { HandoverOutbox, Parcel, Receipt } from '../model/index.js'
import { advance, canRepeat, type OperationContext, prepare, sendEvent } from '../replica/index.js'
import {
  type Candidate,
  type Draft,
  type FrozenRequest,
  havingOperation,
  inState,
  type StoredOperation,
  type StoredRow,
  sql,
} from '../storage/index.js'
import { claimed } from './claim.js'
import { abandoned } from './events.js'
import { frozenOf } from './exchange.js'
import { type Job, type LeaderContext, operationOfCandidate, peekCandidates, type RowReader } from './leader-context.js'
import { mustGoAlone } from './request-batches.js'
import { storeReply } from './settle.js'
import { sweep } from './sweep.js'

/**
 * The most operations that the courier holds. A background task gets only minutes, and each change rewrites the list.
 */
const MAX_PARCELS = 500

/**
 * The outbox's side of Background Sync. It chooses the requests that the courier (a service worker) may send, and
 * stores their results.
 */
export class CourierOutbox implements HandoverOutbox {
  readonly #leader: LeaderContext
  readonly #read: RowReader

  constructor(leader: LeaderContext, read: RowReader) {
    this.#leader = leader
    this.#read = read
  }

  pack(): Promise<Parcel[]> {
    return this.#leader.write((draft) => this.#pack(draft))
  }

  /**
   * Takes the handed-over operations back and stores their results. One without a receipt counts as attempted once with
   * no response.
   */
  async takeBack(receipts: Receipt[]): Promise<void> {
    const leader = this.#leader
    const answered = new Map<string, [Job, NonNullable<Receipt['answer']>]>()
    await sweep(leader, inState('handed-over'), (draft, context) => {
      const { model, row, operation } = context
      const { attempts = 1, answer } = receipts.find(({ operationId }) => operationId === operation.id) ?? {}
      const recalled = { type: 'recalled', repeated: attempts > 1 } as const
      if (!answer)
        return sendEvent(draft, context, recalled, attempts === 0 ? { type: 'released' } : abandoned(leader.now()))
      sendEvent(draft, context, recalled)
      answered.set(operation.id, [{ model, key: row.key, operation: advance(model, operation, recalled) }, answer])
    })
    const settled = [...answered.values()].map(async ([job, answer]) => {
      const reply = await leader.gateway.replay(answer, { model: job.model, intent: frozenOf(job).intent })
      await storeReply(leader, job, reply, this.#read)
    })
    await Promise.all(settled)
  }

  async #pack(draft: Draft): Promise<Parcel[]> {
    const leader = this.#leader
    const isHeld = ({ state }: StoredOperation): boolean => state === 'handed-over'
    const held = (): Promise<StoredRow[]> =>
      draft.select(havingOperation(inState('handed-over')), (row) => row.operations.some(isHeld))
    const waiting = sql`blocked_by IS NULL AND state IN ('ready', 'backing-off') AND attended_until IS NULL`
    const candidates = await peekCandidates(draft, leader, waiting, Math.max(MAX_PARCELS - (await held()).length, 0))
    await draft.loadKeys(candidates.map(({ key }) => key))
    /** The collections with a delete that the courier does not get, and that a later create must not overtake. */
    const deleting = new Set<string>()
    for (const candidate of candidates.filter(({ blocker }) => blocker === null)) {
      const context = await operationOfCandidate(draft, leader, candidate)
      if (!context || (context.operation.kind === 'create' && deleting.has(candidate.collection))) continue
      const isHandedOver = await this.#freeze(draft, context, candidate)
      if (!isHandedOver && context.operation.kind === 'delete') deleting.add(candidate.collection)
    }
    return (await held()).flatMap(({ operations }) =>
      operations.filter(isHeld).map((operation) => this.#parcelOf(operation)),
    )
  }

  async #freeze(draft: Draft, { model, row, operation }: OperationContext, candidate: Candidate): Promise<boolean> {
    const now = this.#leader.now()
    const next = claimed({ model, row, operation: advance(model, operation, { type: 'due' }) }, candidate, now)
    if (next?.state !== 'preparing' || model.remote.batch || mustGoAlone(next) || !canRepeat(model, next, now))
      return false
    // The courier runs no plugins. If a plugin changed the body of an earlier attempt, the courier cannot repeat those
    // bytes.
    const { request, maybeApplied } = next.progress
    if (maybeApplied && request?.keyKeptForMs !== undefined && request.wire !== 'as-frozen') return false
    const sending = await prepare(draft, { model, row, operation: next }, this.#leader.models, now)
    const frozen = await draft.row(row.key)
    if (!sending || !frozen) return false
    const progress = {
      ...sending.progress,
      request: { ...(sending.progress.request as FrozenRequest), wire: 'as-frozen' as const },
    }
    sendEvent(draft, { model, row: frozen, operation: { ...sending, progress } }, { type: 'handedOver' })
    return true
  }

  #parcelOf({ id, kind, progress }: StoredOperation): Parcel {
    const request = progress.request as FrozenRequest
    const { keyKeptForMs = 0 } = request
    const isHarmless = kind === 'update' || kind === 'delete'
    return {
      ...this.#leader.gateway.encode(request),
      operationId: id,
      maybeApplied: !!progress.maybeApplied,
      repeatableUntil: isHarmless ? Number.POSITIVE_INFINITY : (progress.firstAttemptAt ?? 0) + keyKeptForMs,
    }
  }
}
