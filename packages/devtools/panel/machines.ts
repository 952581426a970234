import { drainMachine, outboxItemMachine, pullMachine, remoteMediatorMachine } from 'holdfast/machines'
import { html, type TemplateResult } from 'lit-html'
import { Directive, directive, type ElementPart } from 'lit-html/directive.js'
import type { AnyStateMachine, StateValue } from 'xstate'
import { mountStatechart, type Statechart } from '../chart/statechart.js'
import { titleOf } from './format.js'
import type { Observer } from './observer.js'
import type { MachineId } from './options.js'

/** One of the client's machines, or a plugin's. The prefix lets a plugin have any name, even 'drain'. */
export type MachineChoice = MachineId | `plugin:${string}`

/** What the section is drawn from. */
export interface MachinesView {
  observer: Observer
  chosen: MachineChoice
  choose(id: MachineChoice): void
  followed: string | undefined
}

/** A machine that the user can choose. */
interface Entry {
  id: MachineChoice
  name: string
  machine: AnyStateMachine
  /** Says whose state is lit, or why none is. */
  caption: string
  state?: StateValue
}

/** A choice of machine, and its diagram with the live state lit. */
export function machines(view: MachinesView): TemplateResult {
  const entries = entriesOf(view)
  const shown = entries.find(({ id }) => id === view.chosen) ?? entries[0]
  return html`
    <div class="row" role="radiogroup" aria-label="Machine">
      ${entries.map(
        ({ id, name }) => html`
          <label>
            <input type="radio" name="machine" .checked=${id === shown.id} @change=${() => view.choose(id)} />
            ${name}
          </label>`,
      )}
    </div>
    <p class="faint">${shown.caption}</p>
    <div ${statechart(shown.machine, shown.state)}></div>`
}

function entriesOf(view: MachinesView): [Entry, ...Entry[]] {
  const { drain, pull, pager, plugins } = view.observer
  return [
    { id: 'outboxItem', name: 'Outbox item', machine: outboxItemMachine, ...shownOperation(view) },
    {
      id: 'drain',
      name: 'Drain loop',
      machine: drainMachine,
      caption: drain ? 'This tab sends.' : 'No change seen yet. Only the tab that sends runs it.',
      state: drain,
    },
    {
      id: 'pull',
      name: 'Pull',
      machine: pullMachine,
      caption: pull ? `A pull of ${pull.subject}` : 'No pull seen in this tab yet.',
      state: pull?.state,
    },
    {
      id: 'remoteMediator',
      name: 'Remote mediator',
      machine: remoteMediatorMachine,
      caption: pager ? `A pager of ${pager.collection}` : 'No pager has changed yet.',
      state: pager?.state,
    },
    ...plugins.map(
      ({ name, machine, state }): Entry => ({
        id: `plugin:${name}:${machine.id}`,
        name: plugins.filter((other) => other.name === name).length > 1 ? `${name}: ${machine.id}` : name,
        machine,
        caption: `A machine of the plugin ${name}`,
        state,
      }),
    ),
  ]
}

function shownOperation({ observer, followed }: MachinesView): Pick<Entry, 'caption' | 'state'> {
  const { latest, operations = [] } = observer
  const find = (wanted: string | undefined) => operations.find(({ id }) => id === wanted)
  const operation = find(followed) ?? (latest ? find(latest.operationId) : operations[0])
  if (operation) return { caption: titleOf(operation, operation.id), state: observer.stateOf(operation) }
  return { caption: latest ? titleOf(latest, latest.operationId) : 'No write seen yet.', state: latest?.state }
}

/** Keeps one statechart in its element from one drawing of the panel to the next. */
const statechart = directive(
  class extends Directive {
    #shown?: { machine: AnyStateMachine; chart: Statechart }

    render(_machine: AnyStateMachine, _state: StateValue | undefined): void {}

    override update({ element }: ElementPart, [machine, state]: [AnyStateMachine, StateValue | undefined]): void {
      if (this.#shown?.machine !== machine) {
        this.#shown?.chart.unmount()
        this.#shown = { machine, chart: mountStatechart(element, machine) }
      }
      this.#shown.chart.show(state)
    }
  },
)
