import { Observable } from 'rxjs'

/**
 * Reads now, and again after each change that `matters`. Changes during a read cause one more, whatever they are,
 * since `matters` may depend on the result that is not in yet.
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

/** Decodes results that come as texts, and hands back the same object for the same text as last time. */
export class Decoder<T> {
  readonly #decode: (text: string) => T | undefined
  #known = new Map<string, T | undefined>()
  #last: T[] | undefined

  /** A text that `decode` makes nothing of is left out. */
  constructor(decode: (text: string) => T | undefined) {
    this.#decode = decode
  }

  /** The very same array, if nothing in it has changed. */
  decodeAll(texts: string[]): T[] {
    this.#known = new Map(texts.map((text) => [text, this.#known.get(text) ?? this.#decode(text)]))
    const items = texts.map((text) => this.#known.get(text)).filter((item) => item !== undefined)
    const last = this.#last
    this.#last = last?.length === items.length && items.every((item, index) => item === last[index]) ? last : items
    return this.#last
  }
}
