import { mountStatechart, type Statechart } from 'holdfast/devtools'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import {
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  initialTransition,
  type StateValue,
  transition,
} from 'xstate'

/** A machine, and the events to offer for it. */
export interface Drivable {
  title: string
  about: string
  machine: AnyStateMachine
  /** The inputs to start from, by name. */
  inputs?: Record<string, unknown>
  /** Sample events by label. Those that the machine would ignore get no button. */
  events(snapshot: AnyMachineSnapshot): Record<string, AnyEventObject | false>
}

interface Moment {
  cause: string
  snapshot: AnyMachineSnapshot
  /** What the machine asked of its host. */
  calls: string[]
}

/** A diagram with a button for each event that is possible now, and a history that can be undone. */
export function Driver({ title, about, machine, inputs = {}, events }: Drivable): ReactNode {
  const start = (name: string): Moment => momentOf('start', initialTransition(machine, inputs[name]))
  const names = Object.keys(inputs)
  const [history, setHistory] = useState(() => [start(names[0] ?? '')])
  const { snapshot } = history.at(-1) as Moment
  const possible = Object.entries(events(snapshot)).filter(
    (entry): entry is [string, AnyEventObject] => snapshot.status === 'active' && !!entry[1] && snapshot.can(entry[1]),
  )

  // The pressed button may disappear, and the keyboard must not be left behind with it.
  const buttons = useRef<HTMLElement>(null)
  function send(label: string, event: AnyEventObject): void {
    setHistory([...history, momentOf(label, transition(machine, snapshot, event))])
    buttons.current?.focus({ preventScroll: true })
  }

  return (
    <main className="split">
      <div className="stack">
        <h1>{title}</h1>
        <p>{about}</p>
        {names.length > 1 && (
          <select aria-label="Start again with" onChange={({ target }) => setHistory([start(target.value)])}>
            {names.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <section className="card" aria-label="Possible events" tabIndex={-1} ref={buttons}>
          <h2>Possible events</h2>
          <div className="row">
            {possible.map(([label, event]) => (
              <button key={label} type="button" onClick={() => send(label, event)}>
                {label}
              </button>
            ))}
            {possible.length === 0 && <p className="faint">None: this state is final.</p>}
          </div>
        </section>
        <section className="card">
          <h2>History</h2>
          <ol className="numbered" aria-label="History">
            {history.map(({ cause, snapshot, calls }, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a moment is its place in the history.
              <li key={index}>
                {cause} → <code>{nameOf(snapshot.value)}</code>
                {calls.length > 0 && <span className="faint"> calls {calls.join(', ')}</span>}
              </li>
            ))}
          </ol>
          <div className="row">
            <button type="button" onClick={() => setHistory(history.slice(0, Math.max(history.length - 1, 1)))}>
              Undo
            </button>
            <button type="button" onClick={() => setHistory(history.slice(0, 1))}>
              Start over
            </button>
          </div>
          <details>
            <summary>Context</summary>
            <code>{JSON.stringify(snapshot.context, undefined, 1)}</code>
          </details>
        </section>
      </div>
      <Diagram machine={machine} state={snapshot.value} />
    </main>
  )
}

function Diagram({ machine, state }: { machine: AnyStateMachine; state: StateValue }): ReactNode {
  const target = useRef<HTMLDivElement>(null)
  const [chart, setChart] = useState<Statechart>()
  useEffect(() => {
    const mounted = mountStatechart(target.current as Element, machine)
    setChart(mounted)
    return mounted.unmount
  }, [machine])
  useEffect(() => chart?.show(state), [chart, state])
  return <div className="card" ref={target} />
}

function momentOf(cause: string, [snapshot, actions]: [AnyMachineSnapshot, { type: string }[]]): Moment {
  return { cause, snapshot, calls: actions.map(({ type }) => type) }
}

function nameOf(state: StateValue = {}): string {
  return typeof state === 'string'
    ? state
    : Object.entries(state)
        .map(([key, inner]) => `${key}.${nameOf(inner)}`)
        .join()
}
