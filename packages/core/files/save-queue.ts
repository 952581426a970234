import { HoldfastError, type Key } from '../model/index.js'
import type { WritePlan } from '../replica/index.js'
import type { DraftChange, Journal } from '../storage/index.js'
import type { FileKeeper, WriteFile } from './keeper.js'

/**
 * Commits writes once their files are on disk. Writes with files keep the order in which they were made. A write
 * without files waits only if an earlier write that is still waiting changes its row, or a row that it refers to.
 */
export class SaveQueue {
  readonly #journal: Journal
  readonly #keeper: FileKeeper
  readonly #maxBytes: number
  readonly #lastByKey = new Map<Key, Promise<unknown>>()
  #lastWithFiles: Promise<unknown> | undefined

  constructor(journal: Journal, keeper: FileKeeper, maxBytes: number) {
    this.#journal = journal
    this.#keeper = keeper
    this.#maxBytes = maxBytes
  }

  /** Commits `change`, which applies the plans. */
  commit<T>(plans: WritePlan[], change: DraftChange<T>): Promise<T> {
    const reads = plans.flatMap(({ reads }) => reads)
    const attachments = plans.flatMap(({ attachments = [] }) => attachments).filter(({ blob }) => blob)
    const earlier = reads.flatMap((key) => this.#lastByKey.get(key) ?? [])
    if (attachments.length === 0) {
      const write = (): Promise<T> => this.#journal.write(change, reads)
      return earlier.length === 0 ? write() : this.#note(plans, Promise.allSettled(earlier).then(write))
    }

    const large = attachments.find(({ blob }) => (blob as Blob).size > this.#maxBytes)
    if (large) {
      const message = `The file ${large.name} is over limits.fileBytes (${this.#maxBytes}).`
      return Promise.reject(new HoldfastError('limit-exceeded', message))
    }
    async function writeAll(writeFile: WriteFile): Promise<void> {
      for (const attachment of attachments) {
        const { id, size } = await writeFile(attachment.blob as Blob)
        attachment.id = id
        if (size !== attachment.blob?.size)
          throw new HoldfastError(
            'invalid-data',
            `The file ${attachment.name} changed while it was being read. Attach it again.`,
          )
      }
    }
    const turn = Promise.allSettled([...earlier, this.#lastWithFiles])
    const saved = turn.then(() => this.#keeper.add(writeAll, change, reads))
    this.#lastWithFiles = saved
    return this.#note(plans, saved)
  }

  /** Resolves when every write that has been made so far is committed or has failed. */
  idle(): Promise<unknown> {
    return Promise.allSettled(this.#lastByKey.values())
  }

  #note<T>(plans: WritePlan[], saved: Promise<T>): Promise<T> {
    for (const { key } of plans) this.#lastByKey.set(key, saved)
    return saved.finally(() => {
      for (const { key } of plans) if (this.#lastByKey.get(key) === saved) this.#lastByKey.delete(key)
    })
  }
}
