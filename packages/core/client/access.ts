import { catchError, defer, EMPTY, type Observable, ReplaySubject, switchMap, takeUntil, throwError } from 'rxjs'
import { HoldfastError } from '../errors.js'
import type { Parts } from './open.js'

/** The door between the public methods and the open client. Calls pass it in the order in which they were made. */
export class Access {
  readonly #lifetime: AbortSignal
  readonly #ended = new ReplaySubject<void>(1)
  #parts: Promise<Parts>

  constructor(parts: Promise<Parts>, lifetime: AbortSignal) {
    this.#parts = parts
    this.#lifetime = lifetime
    lifetime.addEventListener('abort', () =>
      isClosed(lifetime.reason) ? this.#ended.next() : this.#ended.error(lifetime.reason),
    )
  }

  call<T>(use: (parts: Parts) => T | Promise<T>): Promise<T> {
    return this.#lifetime.aborted ? Promise.reject(this.#lifetime.reason) : this.#parts.then(use)
  }

  /** Completes when the client closes, and fails if the client has. */
  stream<T>(build: (parts: Parts) => Observable<T>): Observable<T> {
    return defer(() => this.call((parts) => parts)).pipe(
      switchMap(build),
      takeUntil(this.#ended),
      catchError((error) => (isClosed(error) ? EMPTY : throwError(() => error))),
    )
  }

  /** Holds later calls back until this one is over, as it may end the client. */
  alone<T>(use: (parts: Parts) => Promise<T>): Promise<T> {
    const result = this.call(use)
    const parts = this.#parts
    const resume = (): Promise<Parts> => (this.#lifetime.aborted ? Promise.reject(this.#lifetime.reason) : parts)
    this.#parts = result.then(resume, resume)
    // Whoever calls next is told.
    this.#parts.catch(() => {})
    return result
  }
}

function isClosed(error: unknown): boolean {
  return error instanceof HoldfastError && error.code === 'closed'
}
