import { type ClaimOrder, type ClaimReport, MAX_BACKOFF_MS } from 'holdfast/machines'
import type { Model } from '../collections/model.js'
import { advance, canRepeat } from '../outbox/advance.js'
import { needsCopy, prepare } from '../outbox/prepare.js'
import { save, withOperation } from '../outbox/replay.js'
import type { Subject } from '../outbox/subject.js'
import type { Draft } from '../storage/draft.js'
import { type Candidate, inState, selectNextAttempt, URGENT } from '../storage/outbox-scans.js'
import type { StoredOperation } from '../storage/records.js'
import { type Job, type Lead, peekCandidates, subjectOf } from './lead.js'

/** How recently the server must have answered for an operation that cannot be repeated to leave. */
const HEARD_WINDOW_MS = 2_000
const MIN_SCAN = 64
/** A smaller claim lets the first requests leave while the next are prepared, and keeps each task short. */
const MAX_SCAN = 200

export interface Claim extends ClaimReport {
  /** One entry for each request: a single operation, or a batch. */
  loads: Job[][]
}

/** Takes the next operations that can go, and stores that they are under way. */
export async function claim(draft: Draft, lead: Lead, order: ClaimOrder, mayBeOffline: boolean): Promise<Claim> {
  const now = lead.now()
  const largestBatch = Math.max(1, ...[...lead.models.values()].map(({ remote }) => remote.batch?.maxSize ?? 1))
  const scanSize = Math.max(Math.min(order.limit, Math.ceil(MAX_SCAN / largestBatch)) * largestBatch, MIN_SCAN)
  const [urgent, freed, ready, nextInMs] = await Promise.all([
    peekCandidates(draft, lead, URGENT, scanSize),
    peekCandidates(draft, lead, inState('blocked'), scanSize),
    peekCandidates(draft, lead, inState('ready'), scanSize),
    nextAttemptIn(draft, lead, now),
  ])
  const candidates = [...urgent, ...[...freed, ...ready].sort((one, other) => one.seq - other.seq)]
  // Most of a scan is only looked at. These are the ones that are likely to change.
  const likely = candidates.filter(({ blocker }) => blocker === null).slice(0, order.limit * largestBatch)
  await draft.loadKeys([...likely, ...candidates.filter(({ blocker }) => blocker !== null)].map(({ key }) => key))

  await draft.loadKeys([...draft.readings.rows.values()].flatMap((row) => row?.operations[0]?.refs ?? []))

  const sinceHeard = now - (order.heardAt ?? Number.NEGATIVE_INFINITY)
  const loads = new Loads()
  const stop = (needs?: Claim['needs']): Claim => ({
    ...{ loads: loads.all, requests: loads.all.length, nextInMs },
    // The requests that were claimed go first. Their answers bring the next claim.
    needs: loads.all.length === 0 ? needs : undefined,
  })

  for (const candidate of candidates) {
    if (candidate.blocker === null && loads.all.length >= order.limit && !loads.hasRoom(candidate.collection))
      return stop()
    const subject = await subjectOf(draft, lead, candidate)
    const operation = subject && claimed(subject, candidate, now)
    if (!subject || !operation) continue
    const { model, row } = subject

    if (operation.state === 'checking' || operation.state === 'preparing') {
      const place = loads.placeFor(model, operation)
      if (place >= order.limit) return stop()
      if (mayBeOffline && order.heardAt === undefined) return stop('contact')
      if (lead.session.needsIdentity && !order.identified) return stop('identity')
      // An online-only write is never repeated by itself, whatever key it has.
      const hasOneChance = operation.change.mode === 'online-only' || !canRepeat(model, operation, now)
      if (operation.state === 'preparing' && hasOneChance) {
        if (place >= order.freeSlots) return stop()
        if (sinceHeard < 0 || sinceHeard > HEARD_WINDOW_MS) return stop('contact')
      }
    }
    if (operation.state !== 'preparing') save(draft, model, withOperation(row, operation))
    const taken =
      operation.state === 'preparing' ? await prepare(draft, { ...lead, model, now }, row, operation) : operation
    if (taken?.state === 'sending' || taken?.state === 'checking') loads.add({ model, key: row.key, operation: taken })
  }
  return { ...stop(), more: freed.length === scanSize || ready.length === scanSize }
}

/** The operation as the machine leaves it when the drain reaches for it, if it is free to be reached for. */
export function claimed(
  { model, row, operation }: Subject,
  { blocker }: Candidate,
  now: number,
): StoredOperation | undefined {
  const free = operation.state === 'blocked' && operation.progress.blockedBy === undefined
  const ready = free ? advance(model, operation, { type: 'unblocked' }) : operation
  if (ready.state !== 'ready') return undefined
  return advance(model, ready, {
    type: 'claimed',
    now,
    blockedBy: blocker ?? undefined,
    needsCopy: needsCopy(model, row, ready),
  })
}

async function nextAttemptIn(draft: Draft, { models }: Lead, now: number): Promise<number | undefined> {
  const [[next] = []] = await draft.peek(selectNextAttempt([...models.keys()]))
  if (!next) return undefined
  const waitMs = Number(next.at) - now
  return waitMs > MAX_BACKOFF_MS ? 0 : Math.max(waitMs, 0)
}

/** Packs operations into requests. */
class Loads {
  readonly all: Job[][] = []
  /** For each collection, the batch that is not yet full. */
  readonly #open = new Map<string, Job[]>()

  hasRoom(collection: string): boolean {
    return this.#open.has(collection)
  }

  /** The index of the request that this operation would go in. */
  placeFor({ name }: Model, { state }: StoredOperation): number {
    const open = state === 'checking' ? undefined : this.#open.get(name)
    return open ? this.all.indexOf(open) : this.all.length
  }

  add(job: Job): void {
    const { model, operation } = job
    const load = this.all[this.placeFor(model, operation)] ?? []
    if (load.push(job) === 1) this.all.push(load)
    if (operation.state === 'checking') return
    if (load.length < (model.remote.batch?.maxSize ?? 1)) this.#open.set(model.name, load)
    else this.#open.delete(model.name)
  }
}
