import { type Component, flushSync, mount, unmount } from 'svelte'
import type { Mount, Props } from '../model.js'
import type { Props as PhotoProps } from '../photo-model.js'
import type { Props as ReportProps } from '../report-model.js'
import App from './app.svelte'
import Photo from './photo.svelte'
import Report from './report.svelte'

function mounter<P extends object>(root: Component<P>): Mount<P> {
  return (target, first) => {
    let current = $state.raw(first)
    // Every prop depends on `current`, so each update runs the getters again with equal values.
    const props = new Proxy(first, { get: (_, name) => current[name as keyof P] })
    const app = mount(root, { target, props })
    flushSync()
    return {
      update(next) {
        current = next
        flushSync()
      },
      unmount: () => void unmount(app),
    }
  }
}

export const mountSvelte = mounter<Props>(App)
export const mountSvelteReport = mounter<ReportProps>(Report)
export const mountSveltePhoto = mounter<PhotoProps>(Photo)
