import { flushSync, mount, unmount } from 'svelte'
import type { Mounted, Props } from '../model.js'
import App from './app.svelte'

export function mountSvelte(target: Element, first: Props): Mounted {
  let current = $state.raw(first)
  // Every prop depends on `current`, so each update runs the getters again with equal values.
  const props = new Proxy(first, { get: (_, name) => current[name as keyof Props] })
  const app = mount(App, { target, props })
  flushSync()
  return {
    update(next) {
      current = next
      flushSync()
    },
    unmount: () => void unmount(app),
  }
}
