import { html, nothing, type TemplateResult } from 'lit-html'
import { type Chart, isWithin, type Rule, statesOf } from './chart.js'

/** The transitions that apply in a state, in the order in which they are tried: its own, then those it inherits. */
export function rulesIn(chart: Chart, path: string): Rule[] {
  const lineage = statesOf(chart).filter((state) => isWithin(path, state.path))
  const rules = lineage.reverse().flatMap((state) => state.rules)
  const isShadowed = ({ event }: Rule, index: number): boolean =>
    rules.slice(0, index).some((earlier) => earlier.event === event && !earlier.guard)
  return rules.filter((rule, index) => !isShadowed(rule, index))
}

/** What the diagram leaves out: each transition of one state, with its guard, its exact target and its actions. */
export function rulesTable({ path, description }: Chart, rules: Rule[]): TemplateResult {
  if (rules.length === 0) return html`<p class="faint">${path} has no transitions of its own.</p>`
  return html`
    <table>
      <caption>
        Transitions from ${path} ${description ? html`<p class="faint">${description}</p>` : nothing}
      </caption>
      <thead>
        <tr><th scope="col">On</th><th scope="col">Goes to</th><th scope="col">Does</th></tr>
      </thead>
      <tbody>
        ${rules.map(
          ({ event, guard, target, actions }) => html`
            <tr>
              <td><code>${event ?? 'always'}</code> ${guard ? html`<code class="faint">[${guard}]</code>` : nothing}</td>
              <td>${target ? html`<code>${target}</code>` : html`<span class="faint">stays</span>`}</td>
              <td><code class="faint">${actions.join(', ')}</code></td>
            </tr>`,
        )}
      </tbody>
    </table>`
}
