import { Subject } from 'rxjs'
import type { AnyCollectionOptions } from '../collections/definition.js'
import { modelsOf } from '../collections/model.js'
import { withCourier } from '../drain/courier.js'
import { closedError, HoldfastError } from '../errors.js'
import type { Emit, SyncEvent } from '../events.js'
import type { Fetch } from '../http/transport.js'
import { DEFAULT_LIMITS } from '../limits.js'
import { Access } from './access.js'
import type { AnyClient, Client } from './client.js'
import { bindCollection, transaction } from './collections.js'
import { signOut } from './logout.js'
import { open, SignedOut } from './open.js'
import { type ClientOptions, checkOptions } from './options.js'
import { bindOutbox } from './outbox.js'
import { feedPlugins, startPlugins, wrapFetch } from './plugins.js'
import { readStatus, watchStatus } from './status.js'

/** Opens an account's database and starts sending. Synchronous, and safe to import during server rendering. */
export function createClient<Collections extends Record<string, AnyCollectionOptions>>(
  options: ClientOptions<Collections>,
): Client<Collections> {
  checkOptions(options)
  const { account, store, plugins = [], now = () => Date.now() } = options
  const limits = {
    ...DEFAULT_LIMITS,
    ...Object.fromEntries(Object.entries(options.limits ?? {}).filter(([, limit]) => limit !== undefined)),
  }
  const models = modelsOf(options.collections, limits)
  // Called like this, fetch is not bound to the options object, which a browser would refuse.
  const transport: Fetch = (input, init) => (options.http.fetch ?? globalThis.fetch)(input, init)
  const fetch = wrapFetch(transport, plugins, account)

  const events = new Subject<SyncEvent>()
  const emit: Emit = (happening) => events.observed && events.next({ ...happening, at: now() })
  feedPlugins(events, plugins, emit)
  const startedAt = performance.now()
  let hasRead = false
  const onRead = (): void => {
    if (!hasRead) emit({ type: 'first-read', sinceStartMs: performance.now() - startedAt })
    hasRead = true
  }

  const life = new AbortController()
  const onFenced = (reason: HoldfastError): void => void end(reason)
  const opened = open({ options, models, limits, fetch, lifetime: life.signal, now, emit, onFenced })
  const running = opened.then(
    (parts) => {
      const stopPlugins = startPlugins(client, plugins, emit)
      emit({ type: 'opened', sinceStartMs: performance.now() - startedAt })
      void parts.connection.persist().then((granted) => emit({ type: 'persistence-answered', granted }))
      return { ...parts, stopPlugins }
    },
    (error) => emit({ type: 'storage-failed', code: error?.code }) as undefined,
  )
  const access = new Access(opened, life.signal)

  let ending: Promise<void> | undefined
  function end(reason: HoldfastError): Promise<void> {
    ending ??= running.then(async (parts) => {
      if (!parts) return events.complete()
      await parts.sender.stopped()
      await parts.engine.journal.close(reason)
      parts.outcomes.close()

      await parts.stopPlugins(reason instanceof SignedOut ? 'logout' : 'close')
      await parts.connection.close().catch((error) => emit({ type: 'storage-failed', code: error?.code }))
      events.complete()
    })
    life.abort(reason)
    return ending
  }

  const client: AnyClient = {
    account,
    collections: Object.fromEntries([...models].map(([name, model]) => [name, bindCollection(access, model, onRead)])),
    outbox: bindOutbox(access),
    status$: access.stream(watchStatus),
    events$: events.asObservable(),
    ready: () => access.call(() => undefined),
    transaction: (build) => transaction(access, models, build),
    sync: ({ signal } = {}) =>
      access.call(async (parts) => {
        signal?.throwIfAborted()
        await parts.sender.flush(signal)
        await parts.puller.catchUp(signal)
        return readStatus(parts)
      }),
    resumeAuth: () => access.call(({ sender }) => sender.resumeAuth()),
    fetch: (input, init) => access.call((parts) => parts.fetch(input, init)),
    async logout({ unsent = 'refuse' } = {}) {
      if (!['refuse', 'keep', 'discard'].includes(unsent))
        throw new HoldfastError('invalid-config', "unsent must be 'refuse', 'keep' or 'discard'.")
      const signedOut = new SignedOut('closed', 'This account has been signed out.')
      const { isKept } = await access
        .alone(async ({ engine }) => {
          const result = await engine.journal.write((draft) => signOut(draft, unsent))
          void end(signedOut)
          return result
        })
        // A database that cannot be used cannot be asked about unsent changes, but can still be given up.
        .catch((error) =>
          unsent === 'discard' && error?.code !== 'closed' ? { isKept: false } : Promise.reject(error),
        )
      await end(signedOut)
      // A service worker must not go on sending for this account. What it has learnt is kept with the database.
      const dismissed = withCourier(options.scheduler, account, (courier) =>
        isKept ? courier.recall() : courier.hold([]),
      )
      await Promise.all([dismissed, isKept || store.erase(account)])
    },
    close: () => end(closedError()),
  }
  return client as unknown as Client<Collections>
}
