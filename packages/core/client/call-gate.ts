import { catchError, defer, EMPTY, type Observable, ReplaySubject, switchMap, takeUntil, throwError } from 'rxjs'
import { HoldfastError } from '../model/index.js'
import type { OpenClient } from './open-client.js'

/** Makes the public methods wait until the client is open, and runs them in the order in which they were called. */
export class CallGate {
  readonly #lifetime: AbortSignal
  readonly #ended = new ReplaySubject<void>(1)
  #opened: Promise<OpenClient>

  constructor(opened: Promise<OpenClient>, lifetime: AbortSignal) {
    this.#opened = opened
    this.#lifetime = lifetime
    lifetime.addEventListener('abort', () =>
      isClosed(lifetime.reason) ? this.#ended.next() : this.#ended.error(lifetime.reason),
    )
  }

  call<T>(use: (opened: OpenClient) => T | Promise<T>): Promise<T> {
    return this.#lifetime.aborted ? Promise.reject(this.#lifetime.reason) : this.#opened.then(use)
  }

  /** Builds a stream once the client is open. It completes when the client closes, and errors if the client fails. */
  stream<T>(build: (opened: OpenClient) => Observable<T>): Observable<T> {
    return defer(() => this.call((opened) => opened)).pipe(
      switchMap(build),
      takeUntil(this.#ended),
      catchError((error) => (isClosed(error) ? EMPTY : throwError(() => error))),
    )
  }

  /** Like `call`, but later calls wait until this one has finished, because it may end the client. */
  alone<T>(use: (opened: OpenClient) => Promise<T>): Promise<T> {
    const result = this.call(use)
    const opened = this.#opened
    const resume = (): Promise<OpenClient> => (this.#lifetime.aborted ? Promise.reject(this.#lifetime.reason) : opened)
    this.#opened = result.then(resume, resume)
    // Avoids an unhandled rejection. The next caller gets the error.
    this.#opened.catch(() => {})
    return result
  }
}

function isClosed(error: unknown): boolean {
  return error instanceof HoldfastError && error.code === 'closed'
}
