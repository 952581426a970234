import { type Component, createApp, h, nextTick, shallowRef } from 'vue'
import type { Mount, Props } from '../model.js'
import type { Props as PhotoProps } from '../photo-model.js'
import type { Props as ReportProps } from '../report-model.js'
import App from './app.vue'
import { Photo } from './photo.js'
import Report from './report-app.vue'

function mounter<P extends object>(root: Component): Mount<P> {
  return (target, first) => {
    const current = shallowRef<object>(first)
    const app = createApp(() => h(root, { ...current.value }))
    app.mount(target)
    return {
      update(props) {
        current.value = props
        return nextTick()
      },
      unmount: () => app.unmount(),
    }
  }
}

export const mountVue = mounter<Props>(App)
export const mountVueReport = mounter<ReportProps>(Report)
export const mountVuePhoto = mounter<PhotoProps>(Photo)
