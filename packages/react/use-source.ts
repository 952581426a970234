import { useState, useSyncExternalStore } from 'react'
import { reuse, type Source } from '../binding/index.js'

/** Renders a source's state. A new client or question shows in the same render, so nothing old is ever painted. */
export function useSource<State>(next: Source<State>): State {
  const [held, hold] = useState(next)
  const source = reuse(held, next)
  if (source !== held) hold(source)
  // Nothing subscribes on a server or before hydration, so both see 'loading'.
  return useSyncExternalStore(source.subscribe, source.get, source.get)
}
