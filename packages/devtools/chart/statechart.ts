import { html, nothing, type TemplateResult } from 'lit-html'
import type { AnyStateMachine, StateValue } from 'xstate'
import { createSurface } from '../surface.js'
import { chartOf, pathsOf, statesOf } from './chart.js'
import { diagram } from './diagram.js'
import { layOut, type PlacedNode } from './layout.js'
import { rulesIn, rulesTable } from './rules-table.js'
import { CHART_STYLES } from './styles.js'

/** A diagram on the page. */
export interface Statechart {
  /** Lights this state, or none. */
  show(state: StateValue | undefined): void
  unmount(): void
}

/** A live state that is nearer than this to the edge is scrolled to the middle. */
const MARGIN_PX = 24

// A layout blocks the page for a moment, so each machine gets only one.
const layouts = new WeakMap<AnyStateMachine, PlacedNode>()

/** Draws an XState machine at the end of `target`. Selecting a state lists its transitions. */
export function mountStatechart(target: Element, machine: AnyStateMachine): Statechart {
  const surface = createSurface(target, 'holdfast-statechart', CHART_STYLES)
  let placed = layouts.get(machine)
  let notice = html`<p class="faint">Drawing…</p>`
  let live: string[] = []
  let selected: string | undefined

  function select(path: string): void {
    selected = path === selected ? undefined : path
    surface.draw(view())
  }

  function view(): TemplateResult {
    if (!placed?.state) return notice
    const chart = placed.state
    const state = statesOf(chart).find(({ path }) => path === (selected ?? live[0]))
    const rules = state && !state.isFinal ? rulesIn(chart, state.path) : []
    return html`
      <div class="stack">
        <p ?hidden=${live.length === 0}>Now in <strong><code>${live.join(', ')}</code></strong></p>
        <div class="scroller" role="group" aria-label="States of ${chart.name}">
          ${diagram(placed, { live, selected, rules, select })}
        </div>
        <p class="faint">A dashed arrow stands for transitions of the states inside. Select a state to list its own.</p>
        ${selected && state ? rulesTable(state, rules) : nothing}
      </div>`
  }

  function drawAndFollow(): void {
    surface.draw(view())
    // The panel draws its diagram before it puts it on the page, where nothing can be measured yet.
    queueMicrotask(() => revealLiveState(surface.root))
  }

  async function place(): Promise<void> {
    try {
      placed = await layOut(chartOf(machine))
      layouts.set(machine, placed)
    } catch (error) {
      notice = html`<p class="problem" role="alert">The diagram could not be drawn. ${String(error)}</p>`
    }
    drawAndFollow()
  }

  surface.draw(view())
  if (!placed) void place()

  return {
    show(state) {
      const paths = pathsOf(state)
      if (paths.join() === live.join()) return
      live = paths
      drawAndFollow()
    },
    unmount: surface.remove,
  }
}

/** Not scrollIntoView, which would move the app's page too. */
function revealLiveState(root: ShadowRoot): void {
  const scroller = root.querySelector('.scroller')
  const lit = root.querySelector('.live text')?.getBoundingClientRect()
  if (!scroller || !lit) return
  const frame = scroller.getBoundingClientRect()
  const toCentre = (start: 'left' | 'top', end: 'right' | 'bottom'): number =>
    lit[start] < frame[start] + MARGIN_PX || lit[end] > frame[end] - MARGIN_PX
      ? (lit[start] + lit[end] - frame[start] - frame[end]) / 2
      : 0
  scroller.scrollBy(toCentre('left', 'right'), toCentre('top', 'bottom'))
}
