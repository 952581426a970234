import { backoffMs } from 'holdfast/machines'
import { EMPTY, filter, fromEvent, merge, type Observable, retry, startWith, switchMap, timer } from 'rxjs'
import { HoldfastError, type Params } from '../../model/index.js'
import type { AnyClient } from '../client.js'
import type { Plugin } from '../plugin-port.js'
import { isLeading$ } from './leading.js'

interface DoorbellOptions {
  /** The collections to pull. Default: all. */
  collections?: string[]
  params?: Params
  /**
   * Only the leading tab subscribes, since a browser allows only six connections to a server over HTTP/1.1. Every tab
   * still pulls on becoming visible.
   */
  leaderOnly?: boolean
}

/**
 * Pulls whenever `rings$` emits, for example on a server-sent event, a WebSocket message or a push. The emitted value
 * is ignored, so a lost or forged message cannot corrupt data. An emission during a pull causes one more pull. If
 * `rings$` fails, it is subscribed to again.
 */
export function doorbell(
  rings$: Observable<unknown>,
  { collections, params, leaderOnly }: DoorbellOptions = {},
): Plugin {
  return {
    name: 'doorbell',
    start(client) {
      const targets = (collections ?? Object.keys(client.collections)).map((name) => {
        const collection = client.collections[name]
        if (!collection) throw new HoldfastError('invalid-config', `doorbell: there is no collection named ${name}.`)
        return collection
      })
      const lasting$ = rings$.pipe(
        retry({ delay: (_, failures) => timer(backoffMs(failures, Math.random())), resetOnSuccess: true }),
      )
      const subscription = (leaderOnly ? merge(whileLeading(client, lasting$), becomingVisible()) : lasting$).subscribe(
        () => {
          // A failed pull shows in the client's status, and is tried again by the client.
          for (const collection of targets) collection.pull({ params, fresh: true }).catch(() => {})
        },
      )
      return () => subscription.unsubscribe()
    },
  }
}

/**
 * Passes on `rings$` while this tab is the leader. A tab that takes over also emits once, since no tab was listening
 * during the change.
 */
function whileLeading(client: AnyClient, rings$: Observable<unknown>): Observable<unknown> {
  return isLeading$(client).pipe(
    switchMap((isLeading, changes) => (!isLeading ? EMPTY : changes > 0 ? rings$.pipe(startWith(undefined)) : rings$)),
  )
}

/** Emits when the page becomes visible. It never emits in Node or in a worker, which have no page. */
function becomingVisible(): Observable<unknown> {
  const page: Document | undefined = globalThis.document
  return page ? fromEvent(page, 'visibilitychange').pipe(filter(() => !page.hidden)) : EMPTY
}
