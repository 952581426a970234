import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import type { Mounted, Props } from '../model.js'
import { App } from './app.js'

export function mountReact(target: Element, first: Props): Mounted {
  const root = createRoot(target)
  const update = (props: Props): void => flushSync(() => root.render(<App {...props} />))
  update(first)
  return { update, unmount: () => root.unmount() }
}
