import { backoffMs } from 'holdfast/machines'
import { type Observable, retry, timer } from 'rxjs'
import { HoldfastError } from '../errors.js'
import type { Plugin } from '../ports/plugin.js'
import type { Params } from '../ports/remote.js'

/**
 * Pulls whenever `rings$` emits: server-sent events, a WebSocket, a push. What it emits is ignored, so a lost or
 * forged ring can do no harm. A ring during a pull causes one more. If `rings$` fails, it is subscribed to again.
 */
export function doorbell(
  rings$: Observable<unknown>,
  { collections, params }: { collections?: string[]; params?: Params } = {},
): Plugin {
  return {
    name: 'doorbell',
    start(client) {
      const targets = (collections ?? Object.keys(client.collections)).map((name) => {
        const collection = client.collections[name]
        if (!collection) throw new HoldfastError('invalid-config', `doorbell: there is no collection named ${name}.`)
        return collection
      })
      const subscription = rings$
        .pipe(retry({ delay: (_, failures) => timer(backoffMs(failures, Math.random())), resetOnSuccess: true }))
        .subscribe(() => {
          // A failed pull shows in the client's status, and is tried again by the client.
          for (const collection of targets) collection.pull({ params, fresh: true }).catch(() => {})
        })
      return () => subscription.unsubscribe()
    },
  }
}
