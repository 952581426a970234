import { fileFieldsIn, type Model } from '../model/index.js'
import type { StoredOperation } from '../storage/index.js'
import type { Job } from './leader-context.js'

/** Whether an operation cannot be part of a batch: something has to be read first, or it concerns a file. */
export function mustGoAlone({ state, change }: StoredOperation): boolean {
  return state === 'checking' || fileFieldsIn(change.payload).length > 0
}

/** Packs operations into requests. */
export class RequestBatches {
  readonly all: Job[][] = []
  /** For each collection, the batch that is not yet full. */
  readonly #open = new Map<string, Job[]>()

  hasRoom(collection: string): boolean {
    return this.#open.has(collection)
  }

  /** The index of the request that this operation would go in. */
  placeFor({ name }: Model, operation: StoredOperation): number {
    const open = mustGoAlone(operation) ? undefined : this.#open.get(name)
    return open ? this.all.indexOf(open) : this.all.length
  }

  add(job: Job): void {
    const { model, operation } = job
    const batch = this.all[this.placeFor(model, operation)] ?? []
    if (batch.push(job) === 1) this.all.push(batch)
    if (mustGoAlone(operation)) return
    if (batch.length < (model.remote.batch?.maxSize ?? 1)) this.#open.set(model.name, batch)
    else this.#open.delete(model.name)
  }
}
