import { createApp, h, nextTick, shallowRef } from 'vue'
import type { Mounted, Props } from '../model.js'
import App from './app.vue'

export function mountVue(target: Element, first: Props): Mounted {
  const current = shallowRef(first)
  const app = createApp(() => h(App, current.value))
  app.mount(target)
  return {
    update(props) {
      current.value = props
      return nextTick()
    },
    unmount: () => app.unmount(),
  }
}
