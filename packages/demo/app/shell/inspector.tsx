import { mountDevtools } from 'holdfast/devtools'
import { type ReactNode, useCallback } from 'react'
import { useClient } from '../data/hooks.js'

/** The devtools panel, mounted as any app would mount it. */
export function Inspector(): ReactNode {
  const client = useClient()
  const mount = useCallback(
    (target: HTMLDivElement) => mountDevtools(target, client, { open: ['outbox'] }).unmount,
    [client],
  )
  return (
    <section className="inspector" aria-labelledby="inspector-title">
      <h2 id="inspector-title">Under the hood</h2>
      <p className="muted">The devtools panel. Open Machines to watch the statecharts that decide each step.</p>
      <div ref={mount} />
    </section>
  )
}
