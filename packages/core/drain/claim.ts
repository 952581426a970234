import { type ClaimOrder, type ClaimReport, MAX_BACKOFF_MS } from 'holdfast/machines'
import { advance, canRepeat } from '../outbox/advance.js'
import { needsCopy, prepare } from '../outbox/prepare.js'
import { save, withOperation } from '../outbox/replay.js'
import type { Subject } from '../outbox/subject.js'
import type { Draft } from '../storage/draft.js'
import { type Candidate, selectNextAttempt } from '../storage/outbox-scans.js'
import type { StoredOperation } from '../storage/records.js'
import { type Job, type Lead, subjectOf } from './lead.js'
import { Loads } from './loads.js'
import { scan } from './scan.js'
import { routeOf, type SlowRoutes } from './slow-routes.js'

/** How recently the server must have answered for an operation that cannot be repeated to leave. */
const HEARD_WINDOW_MS = 2_000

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
export async function claim(
  draft: Draft,
  lead: Lead,
  order: ClaimOrder,
  mayBeOffline: boolean,
  slowRoutes: SlowRoutes,
): Promise<Claim> {
  const now = lead.now()
  const conditions = { ...order, now, mayBeOffline, needsIdentity: lead.session.needsIdentity }
  const { routes } = slowRoutes
  const [{ candidates, urgent, more, firstDeletes }, nextInMs] = await Promise.all([
    scan(draft, lead, order.limit, routes),
    nextAttemptIn(draft, lead, now),
  ])
  const loads = new Loads()
  const report = (): Claim => ({ loads: loads.all, requests: loads.all.length, nextInMs })

  let slowSlots = slowRoutes.freeSlots

  for (const candidate of candidates) {
    const { collection, kind, seq, blocker } = candidate
    const isSlow = !urgent.includes(candidate) && routes.includes(routeOf(collection, kind))
    const isFull = (loads.all.length >= order.limit || (isSlow && slowSlots <= 0)) && !loads.hasRoom(collection)
    if (isFull && blocker === null) return report()
    const found = await subjectOf(draft, lead, candidate)
    // An earlier delete may free a name that a new row needs. Its answer brings the next claim.
    const isNewCreate = kind === 'create' && !found?.operation.progress.request
    if (isNewCreate && blocker === null && seq > (firstDeletes.get(collection) ?? seq)) continue
    const operation = found && claimed(found, candidate, now)
    if (!found || !operation) continue
    const { model, row } = found
    const subject = { model, row, operation }

    const lacking = lackOf(subject, loads.placeFor(model, operation), conditions)
    // The requests that were claimed go first. Their answers bring the next claim.
    if (lacking) return lacking === 'room' || loads.all.length > 0 ? report() : { ...report(), needs: lacking }

    if (operation.state !== 'preparing') save(draft, model, withOperation(row, operation))
    const taken = operation.state === 'preparing' ? await prepare(draft, subject, lead.models, now) : operation
    if (taken?.state !== 'sending' && taken?.state !== 'checking') continue
    if (isSlow && loads.placeFor(model, taken) === loads.all.length) slowSlots--
    loads.add({ model, key: row.key, operation: taken })
    const isPromptDelete = kind === 'delete' && !isSlow && taken.progress.error?.category !== 'timeout'
    if (isPromptDelete && !firstDeletes.has(collection)) firstDeletes.set(collection, seq)
  }
  return { ...report(), more }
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
