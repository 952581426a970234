import { dequal } from 'dequal'
import { HoldfastError } from 'holdfast'
import { catchError, concatWith, defer, map, NEVER, type Observable, of, share, tap, throwError } from 'rxjs'
import type { Bindable } from './client.js'

/**
 * A local read that keeps itself up to date. An empty result is `ready`. `provisional` is set while the rows are from the
 * `snapshot` plugin.
 */
export type Live<T> =
  | { status: 'loading'; data?: undefined; error?: undefined; provisional?: undefined }
  | { status: 'ready'; data: T; error?: undefined; provisional?: true }
  | { status: 'error'; data?: undefined; error: HoldfastError; provisional?: undefined }

/** A stream in the form that frameworks take. It does nothing until subscribed to, so a render may make one. */
export interface Source<State> {
  readonly client: Bindable
  /** What is asked of the client, as plain data. */
  readonly question: unknown
  /** The same object until the next change. */
  get(): State
  subscribe(onChange: () => void): () => void
}

/**
 * Makes the source that answers `question` with `open`. Each of its states also carries `extras`. To report an
 * error without ending the stream, `open` emits that error as a value.
 */
export function createSource<C extends Bindable, Question, T, Extras = unknown>(
  client: C,
  given: Question,
  open: (client: NonNullable<C>, question: Question) => Observable<T | HoldfastError>,
  extras?: Extras,
): Source<Live<T> & Extras> {
  const question = snapshot(given)
  const dress = (live: Live<T>): Live<T> & Extras => ({ ...live, ...(extras as Extras) })
  let state = dress({ status: 'loading' })

  const changes$ = defer(() => (client ? open(client, question) : NEVER)).pipe(
    // A stream ends with its client, perhaps by a logout in another tab, and the account's rows must leave the screen.
    concatWith(throwError(() => new HoldfastError('closed', 'The client is closed. Provide a new one to go on.'))),
    map((data): Live<T> => (data instanceof HoldfastError ? { status: 'error', error: data } : ready(data))),
    catchError((error) => of<Live<T>>({ status: 'error', error })),
    tap((live) => {
      state = dress(live)
    }),
    share(),
  )
  return {
    client,
    question,
    get: () => state,
    subscribe(onChange) {
      const subscription = changes$.subscribe(() => onChange())
      return () => subscription.unsubscribe()
    },
  }
}

function ready<T>(data: T): Live<T> {
  // The data may be rows, a pager's state or one row.
  const first = Array.isArray(data) ? data[0] : (Object(data).rows?.[0] ?? data)
  return first?.provisional ? { status: 'ready', data, provisional: true } : { status: 'ready', data }
}

/** The held source if `next` asks the same of the same client, so that an inline query does not resubscribe. */
export function reuse<State>(held: Source<State> | undefined, next: Source<State>): Source<State> {
  return held && held.client === next.client && dequal(held.question, next.question) ? held : next
}

/** Reading every field lets Vue and Svelte track it, and the copy shows later whether it was changed in place. */
function snapshot<T>(value: T): T {
  if (Array.isArray(value)) return value.map(snapshot) as T
  if (value instanceof Date) return new Date(value.getTime()) as T
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value
  return Object.fromEntries(Object.entries(value).map(([field, inner]) => [field, snapshot(inner)])) as T
}
