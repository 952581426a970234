import type { Remote, RemoteRequest } from 'holdfast'
import { type Paging, type RequestContext, type RestOptions, readBeforeWrite, rest } from 'holdfast/rest'

/** What one framework does differently from plain REST. */
export interface Conventions {
  paging: Paging
  /** Takes the item or the list out of the framework's envelope. A body without that envelope is returned as it is. */
  unwrap(body: unknown, context: RequestContext): unknown
  /**
   * A session is dead if only a sign-in or a new CSRF token can make the request succeed.
   * `rest()` already knows 401.
   */
  isDeadSession(response: { status: number; body: unknown }): boolean
  /** Judges any other response to which the framework gives an unusual meaning. */
  classify?: RestOptions['classify']
  /** Writes the query and the body in the form that the framework reads. */
  encode?(request: RemoteRequest, context: RequestContext): RemoteRequest
}

/**
 * Makes a remote from a framework's conventions and the app's options. The app's `request` and `classify` add to the
 * conventions. Its other options replace them, and an option that is set to `undefined` turns the convention off.
 */
export function preset(path: string, conventions: Conventions, options: RestOptions): Remote {
  const { paging, unwrap, isDeadSession, encode = (request) => request } = conventions
  const { request, classify, isGone } = options
  return rest(path, {
    // None of the frameworks checks a version by default, so only a read can find a colleague's edit.
    version: readBeforeWrite(),
    paging,
    unwrap,
    ...options,
    request(plain, context) {
      const encoded = encode(plain, context)
      return request?.(encoded, context) ?? encoded
    },
    classify: (response, context) =>
      classify?.(response, context) ?? (isDeadSession(response) ? 'auth' : conventions.classify?.(response, context)),
    // An app may take a 403 to mean that a row is no longer shared. A dead session must not remove rows that way.
    // A value that is not a function is passed on, so that `rest()` reports it.
    isGone: typeof isGone === 'function' ? (response) => !isDeadSession(response) && isGone(response) : isGone,
  })
}
