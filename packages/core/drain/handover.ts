import { advance, canRepeat } from '../outbox/advance.js'
import { prepare } from '../outbox/prepare.js'
import { apply, type Subject } from '../outbox/subject.js'
import type { Courier, Parcel, Receipt } from '../ports/scheduler.js'
import type { Draft } from '../storage/draft.js'
import { type Candidate, havingOperation, inState } from '../storage/outbox-scans.js'
import type { FrozenRequest, StoredOperation, StoredRow } from '../storage/records.js'
import { sql } from '../storage/sql.js'
import { claimed } from './claim.js'
import { abandoned } from './events.js'
import { frozenOf } from './exchange.js'
import { type Job, type Lead, peekCandidates, type RowReader, subjectOf } from './lead.js'
import { settle } from './settle.js'
import { sweep } from './sweep.js'

/** A browser gives a background task only minutes, and each change rewrites the courier's list. */
const MAX_PARCELS = 500

/** While the server is out of reach, leaves the ready operations with a courier; and later takes them back. */
export class Handover {
  /** Whether the outbox may have operations that are handed over. At first, an earlier page may have left some. */
  isOut = true
  readonly #lead: Lead
  readonly #courier: Courier | undefined
  #queue: Promise<unknown> = Promise.resolve()
  #isDue = false

  constructor(lead: Lead, courier: Courier | undefined) {
    this.#lead = lead
    this.#courier = courier
  }

  /** If this fails, the operations are taken back later as if the courier had tried them. */
  lend(): void {
    const courier = this.#courier
    if (!courier || this.#isDue) return
    this.#isDue = true
    this.#inTurn(async () => {
      this.#isDue = false
      if ((await courier.canSend?.()) === false) return
      const parcels = await this.#lead.write((draft) => this.#pack(draft))
      this.isOut ||= parcels.length > 0
      await courier.hold(parcels)
    }).catch(() => {})
  }

  /** Settles each operation by what the courier did with it, through the same machine as any other attempt. */
  recall(read: RowReader): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.isOut) return
      const lead = this.#lead
      const receipts = (await this.#courier?.recall().catch(() => [])) ?? []
      const answered = new Map<string, [Job, NonNullable<Receipt['answer']>]>()
      await sweep(lead, inState('handed-over'), (draft, subject) => {
        const { model, row, operation } = subject
        const { attempts = 1, answer } = receipts.find(({ operationId }) => operationId === operation.id) ?? {}
        const recalled = { type: 'recalled', repeated: attempts > 1 } as const
        if (!answer)
          return apply(draft, subject, recalled, attempts === 0 ? { type: 'released' } : abandoned(lead.now()))
        apply(draft, subject, recalled)
        answered.set(operation.id, [{ model, key: row.key, operation: advance(model, operation, recalled) }, answer])
      })
      const settled = [...answered.values()].map(async ([job, answer]) => {
        const reply = await lead.gateway.replay(answer, { model: job.model, intent: frozenOf(job).intent })
        await settle(lead, job, reply, read)
      })
      await Promise.all(settled)
      this.isOut = false
      await this.#courier?.hold([]).catch(() => {})
    })
  }

  /** Resolves when nothing is being lent or recalled. */
  idle(): Promise<unknown> {
    return this.#queue
  }

  async #pack(draft: Draft): Promise<Parcel[]> {
    const lead = this.#lead
    const isHeld = ({ state }: StoredOperation): boolean => state === 'handed-over'
    const held = (): Promise<StoredRow[]> =>
      draft.select(havingOperation(inState('handed-over')), (row) => row.operations.some(isHeld))
    const waiting = sql`blocked_by IS NULL AND state IN ('ready', 'backing-off') AND attended_until IS NULL`
    const candidates = await peekCandidates(draft, lead, waiting, Math.max(MAX_PARCELS - (await held()).length, 0))
    await draft.loadKeys(candidates.map(({ key }) => key))
    /** The collections with a delete that the courier does not get, and that a later create must not overtake. */
    const deleting = new Set<string>()
    for (const candidate of candidates.filter(({ blocker }) => blocker === null)) {
      const subject = await subjectOf(draft, lead, candidate)
      if (!subject || (subject.operation.kind === 'create' && deleting.has(candidate.collection))) continue
      const isHandedOver = await this.#freeze(draft, subject, candidate)
      if (!isHandedOver && subject.operation.kind === 'delete') deleting.add(candidate.collection)
    }
    return (await held()).flatMap(({ operations }) =>
      operations.filter(isHeld).map((operation) => this.#parcelOf(operation)),
    )
  }

  async #freeze(draft: Draft, { model, row, operation }: Subject, candidate: Candidate): Promise<boolean> {
    const now = this.#lead.now()
    const next = claimed({ model, row, operation: advance(model, operation, { type: 'due' }) }, candidate, now)
    if (next?.state !== 'preparing' || model.remote.batch || !canRepeat(model, next, now)) return false
    // A courier has no plugins, so it could not repeat the bytes that one made.
    const { request, maybeApplied } = next.progress
    if (maybeApplied && request?.keyKeptForMs !== undefined && request.wire !== 'as-frozen') return false
    const sending = await prepare(draft, { model, row, operation: next }, this.#lead.models, now)
    const frozen = await draft.row(row.key)
    if (!sending || !frozen) return false
    const progress = {
      ...sending.progress,
      request: { ...(sending.progress.request as FrozenRequest), wire: 'as-frozen' as const },
    }
    apply(draft, { model, row: frozen, operation: { ...sending, progress } }, { type: 'handedOver' })
    return true
  }

  #parcelOf({ id, kind, progress }: StoredOperation): Parcel {
    const { http, keyKeptForMs = 0 } = progress.request as FrozenRequest
    const isHarmless = kind === 'update' || kind === 'delete'
    return {
      ...this.#lead.gateway.encode(http),
      operationId: id,
      maybeApplied: !!progress.maybeApplied,
      repeatableUntil: isHarmless ? Number.POSITIVE_INFINITY : (progress.firstAttemptAt ?? 0) + keyKeptForMs,
    }
  }

  #inTurn(task: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(task)
    this.#queue = done.catch(() => {})
    return done
  }
}
