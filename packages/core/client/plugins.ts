import { mergeMap, type Observable } from 'rxjs'
import { HoldfastError, messageOf } from '../errors.js'
import type { Emit, SyncEvent } from '../events.js'
import type { Fetch } from '../http/transport.js'
import type { Plugin, PluginCleanUp } from '../ports/plugin.js'
import type { AnyClient } from './client.js'

/** The first plugin is outermost. */
export function wrapFetch(fetch: Fetch, plugins: Plugin[], account: string): Fetch {
  return plugins.reduceRight((next, plugin) => {
    try {
      return plugin.fetch?.(next, { account }) ?? next
    } catch (cause) {
      throw new HoldfastError('invalid-config', `The plugin ${plugin.name} failed: ${messageOf(cause)}`, { cause })
    }
  }, fetch)
}

/** A plugin that throws here is reported once, and hears no more. */
export function feedPlugins(events$: Observable<SyncEvent>, plugins: Plugin[], emit: Emit): void {
  for (const plugin of plugins.filter(({ observe }) => observe)) {
    events$
      .pipe(mergeMap(async (event) => plugin.observe?.(event)))
      .subscribe({ error: () => emit({ type: 'plugin-failed', plugin: plugin.name }) })
  }
}

/** Starts the plugins, and returns the function that stops them, last first. */
export function startPlugins(
  client: AnyClient,
  plugins: Plugin[],
  emit: Emit,
): (reason: 'close' | 'logout') => Promise<void> {
  const started: [Plugin, PluginCleanUp][] = []
  for (const plugin of plugins) {
    const failed = (): void => emit({ type: 'plugin-failed', plugin: plugin.name })
    try {
      const result: unknown = plugin.start?.(client)
      if (typeof result === 'function') started.unshift([plugin, result as PluginCleanUp])
      else if (result instanceof Promise) result.catch(failed)
    } catch {
      failed()
    }
  }

  return async (reason) => {
    for (const [plugin, cleanUp] of started) {
      try {
        await cleanUp(reason)
      } catch {
        emit({ type: 'plugin-failed', plugin: plugin.name })
      }
    }
  }
}
