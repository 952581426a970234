import { dequal } from 'dequal/lite'
import type { Courier, Parcel, Receipt } from 'holdfast'
import { type Depot, type Entry, type Shelf, SYNC_TAG } from './depot.js'

interface SyncRegistration extends ServiceWorkerRegistration {
  sync: { register(tag: string): Promise<void> }
}

/** The page's half of Background Sync: it leaves parcels in the depot, and asks the browser to wake the worker. */
export class SyncCourier implements Courier {
  readonly #depot: Depot

  constructor(depot: Depot) {
    this.#depot = depot
  }

  async canSend(): Promise<boolean> {
    return !!(await activeRegistration())
  }

  async hold(parcels: Parcel[]): Promise<void> {
    if (parcels.length === 0) return this.#depot.erase()
    await this.#depot.stock((shelf) => restock(shelf, parcels))
    await (await activeRegistration())?.sync.register(SYNC_TAG)
  }

  /** The entries stay until the next `hold`, so a page that dies while it settles them loses no answer. */
  async recall(only?: string): Promise<Receipt[]> {
    const entries = await this.#depot.visit(async (shelf) => {
      const wanted = (await shelf.all()).filter(({ parcel }) => only === undefined || parcel.operationId === only)
      await shelf.save(wanted.map((entry) => ({ ...entry, isRecalled: true })))
      return wanted
    })
    return (entries ?? []).map(({ parcel, attempts, answer }) => ({
      operationId: parcel.operationId,
      attempts,
      answer,
    }))
  }
}

/** Writes only what differs, since the whole list comes again after every change and every failed probe. */
async function restock(shelf: Shelf, parcels: Parcel[]): Promise<void> {
  const unwanted = new Map((await shelf.all()).map((entry) => [entry.parcel.operationId, entry]))
  const changed = parcels.flatMap((parcel): Entry[] => {
    const known = unwanted.get(parcel.operationId)
    unwanted.delete(parcel.operationId)
    // An operation keeps its id when it is corrected or merged, but the old answer is not to the new request.
    if (!known || !dequal(requestOf(known.parcel), requestOf(parcel)))
      return [{ parcel, attempts: 0, heldAt: Date.now() }]
    return known.isRecalled || !dequal(known.parcel, parcel) ? [{ ...known, parcel, isRecalled: false }] : []
  })
  await shelf.save(changed, [...unwanted.values()])
}

function requestOf({ url, method, headers, body }: Parcel): unknown {
  return { url, method, headers, body }
}

async function activeRegistration(): Promise<SyncRegistration | undefined> {
  const registration = await navigator.serviceWorker.getRegistration()
  return registration?.active ? (registration as SyncRegistration) : undefined
}
