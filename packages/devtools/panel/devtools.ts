import { createSurface } from '../surface.js'
import { Observer } from './observer.js'
import type { DevtoolsOptions, WatchedClient } from './options.js'
import { type Choices, PAGE_SIZE, panel } from './panel.js'
import { ignoreRepeatedPresses } from './repeated-presses.js'
import { PANEL_STYLES } from './styles.js'
import { syncReportOf } from './summary.js'

/** Countdowns and counters change without an event. */
const TICK_MS = 1_000

/** A panel on the page. */
export interface Devtools {
  /** Removes the panel and ends its subscriptions. */
  unmount(): void
}

/** Shows a client's outbox, machines, events and cache counters at the end of `target`. */
export function mountDevtools(target: Element, client: WatchedClient, options: DevtoolsOptions = {}): Devtools {
  const { caches, open = ['outbox', 'machines'], machine = 'outboxItem', now = Date.now } = options
  const { account, outbox } = client
  const surface = createSurface(target, 'holdfast-devtools', PANEL_STYLES)
  const choices: Choices = { open, machine, limit: PAGE_SIZE }
  let frame: number | undefined

  function draw(): void {
    const focused = surface.root.activeElement
    surface.draw(panel({ account, outbox, observer, caches, choices, choose, run, sync, now: now() }))
    // A decision removes its own button, which would send the keyboard back to the top of the page.
    if (focused && !focused.isConnected)
      surface.root.querySelector<HTMLElement>('.notice')?.focus({ preventScroll: true })
  }

  // A busy drain emits thousands of events a second.
  function drawSoon(): void {
    frame ??= requestAnimationFrame(() => {
      frame = undefined
      draw()
    })
  }

  function choose(change: Partial<Choices>): void {
    Object.assign(choices, change)
    // Not at once: a drawing that removes the focused button causes a blur, whose handler comes here.
    queueMicrotask(draw)
  }

  function report(outcome: Promise<Choices['notice']>): void {
    void outcome.then(
      (notice) => choose({ notice }),
      (error) => choose({ notice: { text: `Not done: ${error?.message ?? error}`, isProblem: true } }),
    )
  }

  function run(text: string, decision: () => Promise<unknown>): void {
    const decided = Promise.resolve().then(decision)
    report(decided.then(() => ({ text, isProblem: false })))
  }

  const sync = (): void => report(client.sync().then(syncReportOf))
  const observer = new Observer(client, drawSoon)
  const ticker = setInterval(drawSoon, TICK_MS)
  ignoreRepeatedPresses(surface.root)
  draw()

  return {
    unmount() {
      observer.stop()
      clearInterval(ticker)
      if (frame !== undefined) cancelAnimationFrame(frame)
      surface.remove()
    },
  }
}
