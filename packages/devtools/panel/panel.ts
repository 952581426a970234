import { html, nothing, type TemplateResult } from 'lit-html'
import { counters } from './counters.js'
import type { Decider } from './decisions.js'
import { type MachineChoice, machines } from './machines.js'
import type { Observer } from './observer.js'
import type { DevtoolsOptions, Section } from './options.js'
import { outboxList } from './outbox-list.js'
import { summaryOf } from './summary.js'
import { timeline } from './timeline.js'

/** How many more operations each "Show more" draws. */
export const PAGE_SIZE = 25

/** What the user has done to the panel. */
export interface Choices {
  open: Section[]
  machine: MachineChoice
  limit: number
  followed?: string
  doomed?: string
  /** How the last decision went. */
  notice?: { text: string; isProblem: boolean }
}

/** What the panel is drawn from. */
export interface PanelView extends Pick<Decider, 'outbox' | 'run'> {
  account: string
  observer: Observer
  caches: DevtoolsOptions['caches']
  now: number
  choices: Choices
  choose(change: Partial<Choices>): void
  sync(): void
}

/** The whole panel. A folded section costs nothing: its content is not even built. */
export function panel({ observer, choices, choose, caches, ...view }: PanelView): TemplateResult {
  const { operations, status, ended } = observer
  const { open, limit, followed, doomed, notice } = choices

  const section = (id: Section, title: string, content: () => unknown): TemplateResult => {
    const toggle = ({ newState }: ToggleEvent): void =>
      choose({ open: [...choices.open.filter((other) => other !== id), ...(newState === 'open' ? [id] : [])] })
    return html`
      <details class="section" ?open=${open.includes(id)} @toggle=${toggle}>
        <summary>${title}</summary>
        <div class="stack">${open.includes(id) ? content() : nothing}</div>
      </details>`
  }
  const outbox = (): TemplateResult | undefined =>
    operations &&
    outboxList({
      operations,
      limit,
      followed,
      now: view.now,
      stateOf: (operation) => observer.stateOf(operation),
      showMore: () => choose({ limit: limit + PAGE_SIZE }),
      follow: (id) => choose({ followed: id, machine: 'outboxItem' }),
      decider: {
        outbox: view.outbox,
        run: view.run,
        isInDoubt: (operation) => observer.isInDoubt(operation),
        doomed,
        doom: (id) => choose({ doomed: id }),
      },
    })
  const diagram = (): TemplateResult =>
    machines({ observer, followed, chosen: choices.machine, choose: (machine) => choose({ machine }) })

  return html`
    <section aria-label="Holdfast devtools">
      <p class="top row">
        <strong>Holdfast</strong>
        <span class="faint">${view.account}</span>
        <span>${ended ?? summaryOf(status)}</span>
        <button ?disabled=${!!ended} @click=${view.sync}>Sync now</button>
      </p>
      <p class="notice ${notice?.isProblem ? 'problem' : ''}" role="status" tabindex="-1">${notice?.text ?? nothing}</p>
      ${section('outbox', operations ? `Outbox (${operations.length})` : 'Outbox', outbox)}
      ${section('machines', 'Machines', diagram)}
      ${section('timeline', 'Timeline', () => timeline(observer.events))}
      ${caches ? section('caches', 'Caches', () => counters(caches)) : nothing}
    </section>`
}
