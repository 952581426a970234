import type { Remote } from 'holdfast'
import type { RestOptions } from './options.js'

/**
 * A value for `changes` that is built on the collection's list has a function under this key. `rest` calls it without
 * importing it, so an app that does not use such a feed does not bundle its code.
 */
export const ADAPT_REMOTE: unique symbol = Symbol('holdfast.adaptRemote')

export interface FeedAdapter {
  [ADAPT_REMOTE](remote: Remote, options: RestOptions): Remote
}

/** Lets the collection's `changes` replace parts of the remote, if it is a `FeedAdapter`. */
export function withFeedAdapter(remote: Remote, options: RestOptions): Remote {
  return (options.changes as Partial<FeedAdapter> | undefined)?.[ADAPT_REMOTE]?.(remote, options) ?? remote
}
