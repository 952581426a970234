import { BehaviorSubject, Subject } from 'rxjs'
import { Network } from '../http/index.js'
import {
  type AnyCollectionOptions,
  type Emit,
  errorReporter,
  limitsOf,
  modelsOf,
  type RunningMachine,
  type SpaceFreer,
  type SyncEvent,
} from '../model/index.js'
import { checkOptions } from './check-options.js'
import type { AnyClient, Client } from './client.js'
import { bindCollection, type OnRead, transaction } from './collections.js'
import { Lifecycle } from './lifecycle.js'
import type { ClientOptions } from './options.js'
import { bindOutbox } from './outbox.js'
import { feedPlugins, type PluginFailed, startPlugins } from './plugin-host.js'
import { coreHooksOf } from './plugins/core-hooks.js'
import { trackLeadership } from './plugins/leading.js'
import { readStatus, watchStatus, withBlocking } from './status.js'

/** Opens an account's database and starts sending. Synchronous, and safe to import during server rendering. */
export function createClient<Collections extends Record<string, AnyCollectionOptions>>(
  options: ClientOptions<Collections>,
): Client<Collections> {
  checkOptions(options)
  const { account, plugins = [], now = () => Date.now() } = options
  const limits = limitsOf(options.limits)
  const onError = errorReporter(options.onError)
  const models = modelsOf(options.collections, limits, onError)
  const network = new Network(options.http, plugins, account, onError)

  const events = new Subject<SyncEvent>()
  const emit: Emit = (happening) => events.observed && events.next({ ...happening, at: now() })
  const pluginFailed: PluginFailed = ({ name }, error) => {
    onError(error, { source: `plugin ${name}` })
    emit({ type: 'plugin-failed', plugin: name })
  }
  feedPlugins(events, plugins, pluginFailed)
  const isBlocked$ = new BehaviorSubject(false)
  const onBlocked = (isBlocked: boolean): void => isBlocked$.next(isBlocked)
  const machines$ = new BehaviorSubject<RunningMachine[]>([])
  const showMachine = (running: RunningMachine): void =>
    machines$.next([...new Map([...machines$.value, running].map((each) => [slotOf(each), each])).values()])
  const startedAt = performance.now()
  let hasRead = false
  const hooks = coreHooksOf(plugins, models)
  const onRead: OnRead = (model, result) => {
    for (const hook of hooks) if (model) hook.onRead?.(model, result)
    if (!hasRead) emit({ type: 'first-read', sinceStartMs: performance.now() - startedAt })
    hasRead = true
  }

  const spaceFreers: SpaceFreer[] = []
  const lifecycle = new Lifecycle(
    { options, models, limits, network, now, emit, onError, onBlocked, showMachine, spaceFreers, hooks },
    {
      startPlugins: () => startPlugins(client, plugins, pluginFailed, { showMachine, models, spaceFreers }),
      onOpened: () => emit({ type: 'opened', sinceStartMs: performance.now() - startedAt }),
      onEnded() {
        events.complete()
        machines$.complete()
      },
    },
  )
  const { gate } = lifecycle
  for (const hook of hooks) hook.attach?.(gate)

  const client: AnyClient = {
    account,
    collections: Object.fromEntries(
      [...models].map(([name, model]) => [name, bindCollection(gate, models, model, onRead, hooks)]),
    ),
    outbox: bindOutbox(gate),
    status$: withBlocking(gate.stream(watchStatus), isBlocked$, [...models.keys()]),
    events$: events.asObservable(),
    unstable_machines$: machines$.asObservable(),
    ready: () => gate.call(() => undefined),
    transaction: (build) => transaction(gate, models, build),
    sync: ({ signal } = {}) =>
      gate.call(async (opened) => {
        signal?.throwIfAborted()
        await opened.sender.flush(signal)
        await opened.puller.catchUp(signal)
        for (const hook of hooks) await hook.afterSync?.(opened)
        const status = await readStatus(opened)
        // A pending write can still be cancelled, and the file that it replaced or removed is then needed again.
        await opened.files?.keeper.tidy(status.counts.pending > 0 ? 'none' : 'due')
        return status
      }),
    resumeAuth: () => gate.call(({ sender }) => sender.resumeAuth()),
    fetch: (input, init) => gate.call((opened) => opened.fetch(input, init)),
    logout: ({ unsent = 'refuse' } = {}) => lifecycle.logout(unsent),
    close: () => lifecycle.close(),
  }
  if (plugins.length > 0) trackLeadership(client)
  return client as unknown as Client<Collections>
}

/**
 * Of the machines that have the same slot, only the latest is shown. The id keeps a plugin named 'pull' apart from the
 * pull machine.
 */
function slotOf({ name, machine }: RunningMachine): string {
  return JSON.stringify([name, machine.id])
}
