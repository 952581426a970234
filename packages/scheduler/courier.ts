import { dequal } from 'dequal/lite'
import type { Courier, Parcel, Receipt } from 'holdfast'
import { type QueueEntry, type QueueTransaction, type RequestQueue, SYNC_TAG } from './request-queue.js'

interface SyncRegistration extends ServiceWorkerRegistration {
  sync: { register(tag: string): Promise<void> }
}

/**
 * The page's side of Background Sync. It stores requests in the `RequestQueue`, and asks the browser to wake the
 * service worker.
 */
export class BackgroundSyncCourier implements Courier {
  readonly #queue: RequestQueue

  constructor(queue: RequestQueue) {
    this.#queue = queue
  }

  async canSend(): Promise<boolean> {
    return !!(await activeRegistration())
  }

  async hold(parcels: Parcel[]): Promise<void> {
    if (parcels.length === 0) return this.#queue.erase()
    await this.#queue.transact((transaction) => replaceEntries(transaction, parcels))
    await (await activeRegistration())?.sync.register(SYNC_TAG)
  }

  /**
   * Marks the entries as recalled, and keeps them until the next `hold`. So no response is lost if the page closes
   * while it processes them.
   */
  async recall(only?: string): Promise<Receipt[]> {
    const entries = await this.#queue.transactIfExists(async (transaction) => {
      const wanted = (await transaction.all()).filter(({ parcel }) => only === undefined || parcel.operationId === only)
      await transaction.save(wanted.map((entry) => ({ ...entry, isRecalled: true })))
      return wanted
    })
    return (entries ?? []).map(({ parcel, attempts, answer }) => ({
      operationId: parcel.operationId,
      attempts,
      answer,
    }))
  }
}

/**
 * Makes the queue hold exactly `parcels`. It writes only the entries that differ, because the client passes the whole
 * list again after every change and after every failed connectivity check.
 */
async function replaceEntries(transaction: QueueTransaction, parcels: Parcel[]): Promise<void> {
  const obsolete = new Map((await transaction.all()).map((entry) => [entry.parcel.operationId, entry]))
  const changed = parcels.flatMap((parcel): QueueEntry[] => {
    const known = obsolete.get(parcel.operationId)
    obsolete.delete(parcel.operationId)
    // An operation keeps its id when it is corrected or merged. Its request then differs, and the stored response
    // belongs to the old request, so start a new entry.
    if (!known || !dequal(requestOf(known.parcel), requestOf(parcel)))
      return [{ parcel, attempts: 0, heldAt: Date.now() }]
    return known.isRecalled || !dequal(known.parcel, parcel) ? [{ ...known, parcel, isRecalled: false }] : []
  })
  await transaction.save(changed, [...obsolete.values()])
}

function requestOf({ url, method, headers, body }: Parcel): unknown {
  return { url, method, headers, body }
}

async function activeRegistration(): Promise<SyncRegistration | undefined> {
  const registration = await navigator.serviceWorker.getRegistration()
  return registration?.active ? (registration as SyncRegistration) : undefined
}
