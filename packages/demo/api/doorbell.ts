import { filter, map, type Observable, Subject } from 'rxjs'

export type CollectionName = 'tasks' | 'tags' | 'photos' | 'messages'

/**
 * Says that a collection has changed, and never how. A ring reaches only the listeners of this process, and may be
 * lost: the client's next pull fills the gap.
 */
export class Doorbell {
  readonly #rings = new Subject<{ collection: CollectionName; account: string }>()

  /** Call it after the commit, or the pull that it starts may find nothing. */
  ring(collection: CollectionName, account: string): void {
    this.#rings.next({ collection, account })
  }

  /** Everyone hears of messages, and only their owner of tasks, tags and photos. */
  heardBy(listener: string): Observable<CollectionName> {
    return this.#rings.pipe(
      filter(({ collection, account }) => collection === 'messages' || account === listener),
      map(({ collection }) => collection),
    )
  }
}
