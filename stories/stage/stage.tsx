import type { DevtoolsOptions } from 'holdfast/devtools'
import { type ComponentType, type ReactNode, useEffect, useReducer, useState } from 'react'
import { ClientProvider, describe, RowsApp } from './apps.js'
import { Panel } from './panel.js'
import type { Scene, Setting } from './scene.js'
import { useScene } from './use-scene.js'

/** One thing that happens, and what the page must show afterwards. */
export interface Step {
  label: string
  run(scene: Scene): unknown
  /** The buttons that the play function presses in the panel before it runs the step. */
  panelButtons?: string[]
  /** The rows in the app, and on the server. */
  app?: string[]
  server?: string[]
  /** Some text in the app. */
  says?: string
  /** Every request so far. */
  network?: string[]
  /** The state that is lit in the diagram. */
  lit?: string
}

/** A step throws this if the reader has already settled or discarded, in the panel, the write that the step needs. */
export class NothingToDo extends Error {}

/** A story, told step by step. */
export interface Script extends Setting {
  about: string
  steps: Step[]
  App?: ComponentType<{ scene: Scene }>
  panel?: DevtoolsOptions
}

/** The steps, the app and the server on one side, and the devtools on the other. */
export function Stage({ title, script }: { title: string; script: Script }): ReactNode {
  const [take, startOver] = useReducer((count: number) => count + 1, 0)
  return <Take key={take} title={title} script={script} startOver={startOver} />
}

interface Progress {
  /** How many steps have run. */
  done: number
  isBusy?: boolean
  /** Why the last step was skipped. */
  note?: string
  /** Why the story has stopped. */
  problem?: string
}

function Take({ title, script, startOver }: { title: string; script: Script; startOver(): void }): ReactNode {
  const { about, steps, App = RowsApp, panel } = script
  const scene = useScene(script)
  const [{ done, isBusy, note, problem }, setProgress] = useState<Progress>({ done: 0 })
  if (!scene) return null

  const next = steps[done]
  async function advance(): Promise<void> {
    if (!scene || isBusy) return
    if (!next) return startOver()
    setProgress({ done, isBusy: true })
    try {
      await next.run(scene)
      setProgress({ done: done + 1 })
    } catch (error) {
      if (!(error instanceof NothingToDo)) return setProgress({ done: steps.length, problem: String(error) })
      await scene.client.sync()
      setProgress({ done: done + 1, note: `${error.message} So step ${done + 1} has only synced.` })
    }
  }

  return (
    <main className="split">
      <div className="stack">
        <h1>{title}</h1>
        <p>{about}</p>
        <section className="card">
          <ol className="numbered" aria-label="Steps">
            {steps.map((step, index) => (
              <li key={step.label} aria-current={step === next && 'step'} className={index > done ? 'faint' : ''}>
                {step.label} {index < done && !problem && '✓'}
              </li>
            ))}
          </ol>
          {note && <p role="status">{note}</p>}
          {problem && <p role="alert">{problem}</p>}
          <button type="button" className="primary" aria-busy={isBusy} onClick={() => void advance()}>
            {next ? `Run step ${done + 1}` : 'Start over'}
          </button>
        </section>
        <section className="card">
          <h2>App</h2>
          <ClientProvider client={scene.client}>
            <App scene={scene} />
          </ClientProvider>
        </section>
        <Server scene={scene} />
      </div>
      <Panel scene={scene} options={panel} />
    </main>
  )
}

function Server({ scene: { server, traffic, traffic$ } }: { scene: Scene }): ReactNode {
  const [, redraw] = useReducer((count: number) => count + 1, 0)
  useEffect(() => {
    const subscription = traffic$.subscribe(redraw)
    return () => subscription.unsubscribe()
  }, [traffic$])
  return (
    <section className="card">
      <h2>Server</h2>
      <ul className="rows" aria-label="Server">
        {['projects', 'tasks', 'messages'].flatMap((name) =>
          server
            .collection(name)
            .rows()
            .map((row) => (
              <li key={`${name}/${row.id}`}>
                {describe(row)}
                {row.projectId && ` · in project ${row.projectId}`}
              </li>
            )),
        )}
      </ul>
      <h2>Network</h2>
      <ol className="numbered" aria-label="Network">
        {traffic.map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the log only grows.
          <li key={index}>
            <code>{line}</code>
          </li>
        ))}
      </ol>
    </section>
  )
}
