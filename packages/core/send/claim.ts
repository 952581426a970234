import { type ClaimOrder, type ClaimReport, MAX_BACKOFF_MS } from 'holdfast/machines'
import {
  advance,
  attachesFiles,
  canRepeat,
  needsCopy,
  type OperationContext,
  prepare,
  saveWithReplay,
  withOperation,
} from '../replica/index.js'
import { type Candidate, type Draft, type StoredOperation, selectNextAttempt } from '../storage/index.js'
import { type Job, type LeaderContext, operationOfCandidate } from './leader-context.js'
import { RequestBatches } from './request-batches.js'
import { scan } from './scan.js'
import { routeOf, type SlowRoutes } from './slow-routes.js'

export interface Claim extends ClaimReport {
  /** One entry for each request: a single operation, or a batch. */
  batches: Job[][]
}

/** Claims the next operations that can be sent, and stores their new state in the draft. */
export async function claim(
  draft: Draft,
  leader: LeaderContext,
  order: ClaimOrder,
  slowRoutes: SlowRoutes,
): Promise<Claim> {
  const now = leader.now()
  const { routes } = slowRoutes
  const [{ candidates, urgent, more, firstDeletes, uploadSlots }, nextInMs] = await Promise.all([
    scan(draft, leader, order.limit, routes),
    nextAttemptIn(draft, leader, now),
  ])
  const batches = new RequestBatches()
  const report = (): Claim => ({ batches: batches.all, requests: batches.all.length, nextInMs })

  let slowSlots = slowRoutes.freeSlots
  let uploads = 0

  for (const candidate of candidates) {
    const { collection, kind, seq, blocker } = candidate
    const isSlow = !urgent.includes(candidate) && routes.includes(routeOf(collection, kind))
    const isFull = (batches.all.length >= order.limit || (isSlow && slowSlots <= 0)) && !batches.hasRoom(collection)
    if (isFull && blocker === null) return report()
    const found = await operationOfCandidate(draft, leader, candidate)
    // An earlier delete may free a unique value that this create needs, so the create waits for the claim that follows
    // the delete's response.
    const isNewCreate = kind === 'create' && !found?.operation.progress.request
    if (isNewCreate && blocker === null && seq > (firstDeletes.get(collection) ?? seq)) continue
    if (found && blocker === null && uploads >= uploadSlots && attachesFiles(found.operation)) continue
    const operation = found && claimed(found, candidate, now)
    if (!found || !operation) continue
    const { model, row } = found
    const context = { model, row, operation }

    const lacking = lackOf(context, batches.placeFor(model, operation), order, now)
    // Stop here. If requests have been claimed, they are sent first, and their responses trigger the next claim.
    if (lacking) return lacking === 'room' || batches.all.length > 0 ? report() : { ...report(), needs: lacking }

    if (operation.state !== 'preparing') saveWithReplay(draft, model, withOperation(row, operation))
    const taken = operation.state === 'preparing' ? await prepare(draft, context, leader.models, now) : operation
    if (taken?.state !== 'sending' && taken?.state !== 'checking') continue
    if (isSlow && batches.placeFor(model, taken) === batches.all.length) slowSlots--
    if (attachesFiles(taken)) uploads++
    batches.add({ model, key: row.key, operation: taken })
    const isPromptDelete = kind === 'delete' && !isSlow && taken.progress.error?.category !== 'timeout'
    if (isPromptDelete && !firstDeletes.has(collection)) firstDeletes.set(collection, seq)
  }
  return { ...report(), more }
}

/**
 * What the operation still needs before it can be sent as request number `place` of this claim: a free slot ('room'),
 * proof that the server is reachable ('contact') or a check of the account ('identity').
 */
function lackOf(
  { model, operation }: OperationContext,
  place: number,
  { limit, freeSlots, first, oneChanceWindow }: ClaimOrder,
  now: number,
): 'room' | 'contact' | 'identity' | undefined {
  if (operation.state !== 'checking' && operation.state !== 'preparing') return undefined
  if (place >= limit) return 'room'
  if (first) return first

  // An online-only write is never retried automatically, even if it has an idempotency key.
  const hasOneChance = operation.change.mode === 'online-only' || !canRepeat(model, operation, now)
  if (operation.state === 'checking' || !hasOneChance) return undefined
  if (place >= freeSlots) return 'room'
  return oneChanceWindow && now >= oneChanceWindow.from && now <= oneChanceWindow.until ? undefined : 'contact'
}

/** The operation after the `claimed` event, or `undefined` if it is not ready to be claimed. */
export function claimed(
  { model, row, operation }: OperationContext,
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

async function nextAttemptIn(draft: Draft, { models }: LeaderContext, now: number): Promise<number | undefined> {
  const [[next] = []] = await draft.peek(selectNextAttempt([...models.keys()]))
  if (!next) return undefined
  const waitMs = Number(next.at) - now
  if (waitMs <= MAX_BACKOFF_MS) return Math.max(waitMs, 0)
  // Only a delay can be that long. A retry that far ahead means that the clock has gone back.
  return next.state === 'delayed' ? MAX_BACKOFF_MS : 0
}
