import type { Plugin } from 'holdfast'
import { Subject } from 'rxjs'

/** A request, and how it ended. */
export interface Exchange {
  account: string
  method: string
  collection: string
  /** Absent if no response came. */
  status?: number
  isReplay?: boolean
}

/** Every request that a client in this tab has made. */
export const exchanges$ = new Subject<Exchange>()

/** A plugin that reports requests, so that the demo can show what a fault did. */
export const wireTap: Plugin = {
  name: 'wire-tap',
  fetch:
    (next, { account }) =>
    async (input, init) => {
      const { url, method = 'GET' } = input instanceof Request ? input : { url: input, method: init?.method }
      const request = { account, method, collection: new URL(url).pathname.split('/')[2] ?? '' }
      try {
        const response = await next(input, init)
        exchanges$.next({ ...request, status: response.status, isReplay: response.headers.has('Idempotent-Replayed') })
        return response
      } catch (error) {
        if (!init?.signal?.aborted) exchanges$.next(request)
        throw error
      }
    },
}
