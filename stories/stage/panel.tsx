import { type DevtoolsOptions, mountDevtools } from 'holdfast/devtools'
import { type ReactNode, useEffect, useRef } from 'react'
import type { Scene } from './scene.js'

/** The devtools, on a scene's client. */
export function Panel({ scene, options }: { scene: Scene; options?: DevtoolsOptions }): ReactNode {
  const target = useRef<HTMLDivElement>(null)
  useEffect(() => {
    const { client, clock, cache } = scene
    const caches = { 'HTTP cache': cache }
    return mountDevtools(target.current as Element, client, { now: clock.now, caches, ...options }).unmount
  }, [scene, options])
  return <div ref={target} />
}
