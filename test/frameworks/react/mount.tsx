import type { ComponentType } from 'react'
import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import type { Mount } from '../model.js'
import { App } from './app.js'
import { Photo } from './photo.js'
import { Report } from './report.js'

function mounter<P extends object>(Root: ComponentType<P>): Mount<P> {
  return (target, first) => {
    const root = createRoot(target)
    const update = (props: P): void => flushSync(() => root.render(<Root {...props} />))
    update(first)
    return { update, unmount: () => root.unmount() }
  }
}

export const mountReact = mounter(App)
export const mountReactReport = mounter(Report)
export const mountReactPhoto = mounter(Photo)
