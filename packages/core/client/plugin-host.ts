import { mergeMap, type Observable } from 'rxjs'
import type { SyncEvent } from '../model/index.js'
import type { AnyClient } from './client.js'
import type { Plugin, PluginCleanUp } from './plugin-port.js'

/** Reports what a plugin threw. */
export type PluginFailed = (plugin: Plugin, error: unknown) => void

/** A plugin that throws here is reported once, and hears no more. */
export function feedPlugins(events$: Observable<SyncEvent>, plugins: Plugin[], failed: PluginFailed): void {
  for (const plugin of plugins.filter(({ observe }) => observe)) {
    events$
      .pipe(mergeMap(async (event) => plugin.observe?.(event)))
      .subscribe({ error: (error) => failed(plugin, error) })
  }
}

/** Starts the plugins, and returns the function that stops them, last first. */
export function startPlugins(
  client: AnyClient,
  plugins: Plugin[],
  failed: PluginFailed,
): (reason: 'close' | 'logout') => Promise<void> {
  const started: [Plugin, PluginCleanUp][] = []
  for (const plugin of plugins) {
    try {
      const result: unknown = plugin.start?.(client)
      if (typeof result === 'function') started.unshift([plugin, result as PluginCleanUp])
      else if (result instanceof Promise) result.catch((error) => failed(plugin, error))
    } catch (error) {
      failed(plugin, error)
    }
  }

  return async (reason) => {
    for (const [plugin, cleanUp] of started) {
      try {
        await cleanUp(reason)
      } catch (error) {
        failed(plugin, error)
      }
    }
  }
}
