import { Observable } from 'rxjs'

/**
 * Emits the result of `read` now, and again after each change for which `needsRead` is true. That function may instead
 * work out the new result itself, and pass it to `emit`. Changes that come during a read are passed to `needsRead`
 * after the read, since its answer may depend on the result.
 */
export function live<Change, T>(
  sources: Observable<Change>[],
  read: () => Promise<T>,
  needsRead: (change: Change, emit: (result: T) => void) => boolean = () => true,
): Observable<T> {
  return new Observable((subscriber) => {
    /** Set while a read is running. */
    let waiting: Change[] | undefined
    const emit = (result: T): void => subscriber.next(result)

    async function refresh(): Promise<void> {
      do {
        waiting = []
        emit(await read())
      } while (!subscriber.closed && waiting.some((change) => needsRead(change, emit)))
      waiting = undefined
    }
    const start = (): void => void refresh().catch((error) => subscriber.error(error))

    function changed(change: Change): void {
      if (waiting) waiting.push(change)
      else if (needsRead(change, emit)) start()
    }

    for (const changes$ of sources) subscriber.add(changes$.subscribe(changed))
    start()
  })
}

/** Decodes result texts. A text that is the same as last time gives the same object. */
export class Decoder<T> {
  readonly #decode: (text: string) => T | undefined
  #known = new Map<string, T | undefined>()
  #last: T[] | undefined

  /** If `decode` returns `undefined` for a text, that text is left out of the result. */
  constructor(decode: (text: string) => T | undefined) {
    this.#decode = decode
  }

  /** Decodes the texts. If nothing has changed, it returns the same array object as last time. */
  decodeAll(texts: string[]): T[] {
    this.#known = new Map(texts.map((text) => [text, this.#known.get(text) ?? this.#decode(text)]))
    const items = texts.map((text) => this.#known.get(text)).filter((item) => item !== undefined)
    const last = this.#last
    this.#last = last?.length === items.length && items.every((item, index) => item === last[index]) ? last : items
    return this.#last
  }
}
