import { drainMachine, outboxItemMachine, remoteMediatorMachine } from 'holdfast/machines'
import { html, type TemplateResult } from 'lit-html'
import { Directive, directive, type ElementPart } from 'lit-html/directive.js'
import type { AnyStateMachine, StateValue } from 'xstate'
import { mountStatechart, type Statechart } from '../chart/statechart.js'
import { titleOf } from './format.js'
import type { Observer } from './observer.js'
import type { MachineId } from './options.js'

const MACHINES: Record<MachineId, { name: string; machine: AnyStateMachine }> = {
  outboxItem: { name: 'Outbox item', machine: outboxItemMachine },
  drain: { name: 'Drain loop', machine: drainMachine },
  remoteMediator: { name: 'Remote mediator', machine: remoteMediatorMachine },
}

/** What the section is drawn from. */
export interface MachinesView {
  observer: Observer
  chosen: MachineId
  choose(id: MachineId): void
  followed: string | undefined
}

/** A choice of machine, and its diagram with the live state lit. */
export function machines(view: MachinesView): TemplateResult {
  const { caption, state } = subjectOf(view)
  return html`
    <div class="row" role="radiogroup" aria-label="Machine">
      ${(Object.keys(MACHINES) as MachineId[]).map(
        (id) => html`
          <label>
            <input type="radio" name="machine" .checked=${id === view.chosen} @change=${() => view.choose(id)} />
            ${MACHINES[id].name}
          </label>`,
      )}
    </div>
    <p class="faint">${caption}</p>
    <div ${statechart(MACHINES[view.chosen].machine, state)}></div>`
}

function subjectOf({ observer, chosen, followed }: MachinesView): { caption: string; state?: StateValue } {
  const { drain, pager, latest, operations = [] } = observer
  if (chosen === 'drain')
    return { caption: drain ? 'This tab sends.' : 'No change seen yet. Only the tab that sends runs it.', state: drain }
  if (chosen === 'remoteMediator')
    return { caption: pager ? `A pager of ${pager.collection}` : 'No pager has changed yet.', state: pager?.state }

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
