import { BehaviorSubject, Subject } from 'rxjs'
import { errorReporter } from '../app-errors.js'
import type { AnyCollectionOptions } from '../collections/definition.js'
import { modelsOf } from '../collections/model.js'
import type { Emit, SyncEvent } from '../events.js'
import { Network } from '../http/network.js'
import type { Fetch } from '../http/transport.js'
import { DEFAULT_LIMITS } from '../limits.js'
import { followLead } from '../plugins/leading.js'
import { checkOptions } from './check-options.js'
import type { AnyClient, Client } from './client.js'
import { bindCollection, transaction } from './collections.js'
import { Lifecycle } from './lifecycle.js'
import type { ClientOptions } from './options.js'
import { bindOutbox } from './outbox.js'
import { feedPlugins, type PluginFailed, startPlugins } from './plugins.js'
import { readStatus, watchStatus, withBlocking } from './status.js'

/** Opens an account's database and starts sending. Synchronous, and safe to import during server rendering. */
export function createClient<Collections extends Record<string, AnyCollectionOptions>>(
  options: ClientOptions<Collections>,
): Client<Collections> {
  checkOptions(options)
  const { account, plugins = [], now = () => Date.now() } = options
  const limits = {
    ...DEFAULT_LIMITS,
    ...Object.fromEntries(Object.entries(options.limits ?? {}).filter(([, limit]) => limit !== undefined)),
  }
  const onError = errorReporter(options.onError)
  const models = modelsOf(options.collections, limits, onError)
  // Called like this, fetch is not bound to the options object, which a browser would refuse.
  const transport: Fetch = (input, init) => (options.http.fetch ?? globalThis.fetch)(input, init)
  const network = new Network(transport, plugins, account, onError)

  const events = new Subject<SyncEvent>()
  const emit: Emit = (happening) => events.observed && events.next({ ...happening, at: now() })
  const pluginFailed: PluginFailed = ({ name }, error) => {
    onError(error, { source: `plugin ${name}` })
    emit({ type: 'plugin-failed', plugin: name })
  }
  feedPlugins(events, plugins, pluginFailed)
  const isBlocked$ = new BehaviorSubject(false)
  const onBlocked = (isBlocked: boolean): void => isBlocked$.next(isBlocked)
  const startedAt = performance.now()
  let hasRead = false
  const onRead = (): void => {
    if (!hasRead) emit({ type: 'first-read', sinceStartMs: performance.now() - startedAt })
    hasRead = true
  }

  const lifecycle = new Lifecycle(
    { options, models, limits, network, now, emit, onError, onBlocked },
    {
      startPlugins: () => startPlugins(client, plugins, pluginFailed),
      onOpened: () => emit({ type: 'opened', sinceStartMs: performance.now() - startedAt }),
      onEnded: () => events.complete(),
    },
  )
  const { access } = lifecycle

  const client: AnyClient = {
    account,
    collections: Object.fromEntries([...models].map(([name, model]) => [name, bindCollection(access, model, onRead)])),
    outbox: bindOutbox(access),
    status$: withBlocking(access.stream(watchStatus), isBlocked$, [...models.keys()]),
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
    logout: ({ unsent = 'refuse' } = {}) => lifecycle.logout(unsent),
    close: () => lifecycle.close(),
  }
  if (plugins.length > 0) followLead(client)
  return client as unknown as Client<Collections>
}
