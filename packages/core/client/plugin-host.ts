import type { Observable } from 'rxjs'
import type { Models, RunningMachine, SpaceFreer, SyncEvent } from '../model/index.js'
import type { AnyClient } from './client.js'
import type { Extension, Plugin } from './plugin-port.js'

/** Reports what a plugin threw. */
export type PluginFailed = (plugin: Plugin, error: unknown) => void

/** Passes every event to the plugins' `observe`. A plugin that throws is reported once, and gets no more events. */
export function feedPlugins(events$: Observable<SyncEvent>, plugins: Plugin[], failed: PluginFailed): void {
  for (const plugin of plugins.filter(({ observe }) => observe)) {
    let hasFailed = false
    events$.subscribe(async (event) => {
      try {
        if (!hasFailed) await plugin.observe?.(event)
      } catch (error) {
        if (hasFailed) return
        hasFailed = true
        failed(plugin, error)
      }
    })
  }
}

/** Why a client has ended, and what becomes of the account's data. */
export interface Ending {
  reason: 'close' | 'logout'
  data: 'kept' | 'erased'
}

/** The parts of a client that an `Extension` is made of. */
interface PluginServices {
  showMachine(running: RunningMachine): void
  models: Models
  spaceFreers: SpaceFreer[]
}

/** Starts the plugins, and returns the function that stops them, last first. */
export function startPlugins(
  client: AnyClient,
  plugins: Plugin[],
  failed: PluginFailed,
  { showMachine, models, spaceFreers }: PluginServices,
): (ending: Ending) => Promise<void> {
  const cleanUps: [Plugin, (ending: Ending) => unknown][] = []
  const extensionFor = (plugin: Plugin): Extension => ({
    showMachine(actor) {
      const show = (): void =>
        showMachine({ name: plugin.name, machine: actor.logic, state: actor.getSnapshot().value })
      const subscription = actor.subscribe({ next: show, error: (error) => failed(plugin, error) })
      cleanUps.unshift([plugin, () => subscription.unsubscribe()])
      show()
    },
    onEnd: (cleanUp) => void cleanUps.unshift([plugin, ({ data }) => cleanUp(data)]),
    onStorageFull: (free) => void spaceFreers.push(free),
    listPaths: Object.fromEntries([...models].map(([name, { remote }]) => [name, remote.listPath])),
  })

  for (const plugin of plugins) {
    try {
      plugin.extend?.(extensionFor(plugin))
      const result: unknown = plugin.start?.(client)
      if (typeof result === 'function') cleanUps.unshift([plugin, ({ reason }) => result(reason)])
      else if (result instanceof Promise) result.catch((error) => failed(plugin, error))
    } catch (error) {
      failed(plugin, error)
    }
  }

  return async (ending) => {
    for (const [plugin, cleanUp] of cleanUps) {
      try {
        await cleanUp(ending)
      } catch (error) {
        failed(plugin, error)
      }
    }
  }
}
