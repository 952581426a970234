import { Observable } from 'rxjs'

/**
 * Emits the result of `read` now, and again after each change for which `matters` is true. Any change during a read
 * causes one more read, because `matters` may depend on the result that has not arrived yet.
 */
export function live<Change, T>(
  sources: Observable<Change>[],
  read: () => Promise<T>,
  matters: (change: Change) => boolean = () => true,
): Observable<T> {
  return new Observable((subscriber) => {
    let isReading = false
    let isOutdated = false

    async function refresh(): Promise<void> {
      isReading = true
      do {
        isOutdated = false
        subscriber.next(await read())
      } while (isOutdated && !subscriber.closed)
      isReading = false
    }
    const start = (): void => void refresh().catch((error) => subscriber.error(error))

    function changed(change: Change): void {
      if (isReading) isOutdated = true
      else if (matters(change)) start()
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
