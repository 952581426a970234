import { type ClaimOrder, type ClaimReport, MAX_BACKOFF_MS } from 'holdfast/machines'
import { advance, canRepeat } from '../outbox/advance.js'
import { needsCopy, prepare } from '../outbox/prepare.js'
import { save, withOperation } from '../outbox/replay.js'
import type { Subject } from '../outbox/subject.js'
import type { Draft } from '../storage/draft.js'
import { type Candidate, inState, selectNextAttempt, URGENT } from '../storage/outbox-scans.js'
import type { StoredOperation } from '../storage/records.js'
import { type Job, type Lead, peekCandidates, subjectOf } from './lead.js'
import { Loads } from './loads.js'

/** How recently the server must have answered for an operation that cannot be repeated to leave. */
const HEARD_WINDOW_MS = 2_000
const MIN_SCAN = 64
/** A smaller claim lets the first requests leave while the next are prepared, and keeps each task short. */
const MAX_SCAN = 200

export interface Claim extends ClaimReport {
  /** One entry for each request: a single operation, or a batch. */
  loads: Job[][]
}

/** The machine's order, and what else decides whether a request may leave. */
interface Conditions extends ClaimOrder {
  now: number
  mayBeOffline: boolean
  needsIdentity: boolean
}

/** Takes the next operations that can go, and stores that they are under way. */
export async function claim(draft: Draft, lead: Lead, order: ClaimOrder, mayBeOffline: boolean): Promise<Claim> {
  const now = lead.now()
  const conditions = { ...order, now, mayBeOffline, needsIdentity: lead.session.needsIdentity }
  const [{ candidates, more }, nextInMs] = await Promise.all([
    scan(draft, lead, order),
    nextAttemptIn(draft, lead, now),
  ])
  const loads = new Loads()
  const report = (): Claim => ({ loads: loads.all, requests: loads.all.length, nextInMs })

  for (const candidate of candidates) {
    const isFull = loads.all.length >= order.limit && !loads.hasRoom(candidate.collection)
    if (isFull && candidate.blocker === null) return report()
    const found = await subjectOf(draft, lead, candidate)
    const operation = found && claimed(found, candidate, now)
    if (!found || !operation) continue
    const { model, row } = found
    const subject = { model, row, operation }

    const lacking = lackOf(subject, loads.placeFor(model, operation), conditions)
    // The requests that were claimed go first. Their answers bring the next claim.
    if (lacking) return lacking === 'room' || loads.all.length > 0 ? report() : { ...report(), needs: lacking }

    if (operation.state !== 'preparing') save(draft, model, withOperation(row, operation))
    const taken = operation.state === 'preparing' ? await prepare(draft, subject, lead.models, now) : operation
    if (taken?.state === 'sending' || taken?.state === 'checking') loads.add({ model, key: row.key, operation: taken })
  }
  return { ...report(), more }
}

/** Finds the candidates in the order in which they are to go, and loads the rows that a claim is likely to change. */
async function scan(
  draft: Draft,
  lead: Lead,
  { limit }: ClaimOrder,
): Promise<{ candidates: Candidate[]; more: boolean }> {
  const largestBatch = Math.max(1, ...[...lead.models.values()].map(({ remote }) => remote.batch?.maxSize ?? 1))
  const size = Math.max(Math.min(limit, Math.ceil(MAX_SCAN / largestBatch)) * largestBatch, MIN_SCAN)
  const [urgent, freed, ready] = await Promise.all([
    peekCandidates(draft, lead, URGENT, size),
    peekCandidates(draft, lead, inState('blocked'), size),
    peekCandidates(draft, lead, inState('ready'), size),
  ])
  const candidates = [...urgent, ...[...freed, ...ready].sort((one, other) => one.seq - other.seq)]

  const toSend = candidates.filter(({ blocker }) => blocker === null).slice(0, limit * largestBatch)
  const toBlock = candidates.filter(({ blocker }) => blocker !== null)
  await draft.loadKeys([...toSend, ...toBlock].map(({ key }) => key))
  await draft.loadKeys([...draft.readings.rows.values()].flatMap((row) => row?.operations[0]?.refs ?? []))
  return { candidates, more: freed.length === size || ready.length === size }
}

/** What an operation must wait for before it can make the claim's request number `place`. */
function lackOf(
  { model, operation }: Subject,
  place: number,
  { limit, freeSlots, heardAt, identified, now, mayBeOffline, needsIdentity }: Conditions,
): 'room' | 'contact' | 'identity' | undefined {
  if (operation.state !== 'checking' && operation.state !== 'preparing') return undefined
  if (place >= limit) return 'room'
  if (mayBeOffline && heardAt === undefined) return 'contact'
  if (needsIdentity && !identified) return 'identity'

  // An online-only write is never repeated by itself, whatever key it has.
  const hasOneChance = operation.change.mode === 'online-only' || !canRepeat(model, operation, now)
  if (operation.state === 'checking' || !hasOneChance) return undefined
  if (place >= freeSlots) return 'room'
  return heardAt !== undefined && now >= heardAt && now - heardAt <= HEARD_WINDOW_MS ? undefined : 'contact'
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
