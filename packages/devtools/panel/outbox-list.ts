import type { Operation } from 'holdfast'
import { html, nothing, type TemplateResult } from 'lit-html'
import { repeat } from 'lit-html/directives/repeat.js'
import type { StateValue } from 'xstate'
import { pathsOf } from '../chart/chart.js'
import { type Decider, decisionButtons, decisionForm } from './decisions.js'
import { countdown, jsonOf, STATUSES, titleOf } from './format.js'

/** What the list is drawn from. */
export interface OutboxView {
  operations: Operation[]
  /** How many to draw: an outbox may hold 100,000. */
  limit: number
  showMore(): void
  stateOf(operation: Operation): StateValue
  /** The operation that the diagram stays with. */
  followed: string | undefined
  follow(id: string | undefined): void
  decider: Decider
  now: number
}

/** The outbox in the order of sending. */
export function outboxList(view: OutboxView): TemplateResult {
  const { operations, limit, showMore } = view
  if (operations.length === 0) return html`<p class="faint">Nothing is waiting to be sent.</p>`

  const shown = operations.slice(0, limit)
  const byId = new Map(operations.map((operation) => [operation.id, operation]))
  const waiting = new Map<string | undefined, number>()
  for (const { blockedBy } of operations) waiting.set(blockedBy, (waiting.get(blockedBy) ?? 0) + 1)
  const item = (operation: Operation): TemplateResult =>
    entry(operation, byId.get(operation.blockedBy ?? ''), waiting.get(operation.id), view)
  return html`
    <ol class="stack">${repeat(shown, ({ id }) => id, item)}</ol>
    ${operations.length > limit ? html`<button @click=${showMore}>Show more (${operations.length - limit} left)</button>` : nothing}`
}

function entry(
  operation: Operation,
  blocker: Operation | undefined,
  holdsBack: number | undefined,
  { stateOf, followed, follow, decider, now }: OutboxView,
): TemplateResult {
  const { id, status, attempts, nextAttemptAt, error, payload, conflict, progress } = operation
  const title = titleOf(operation, id)
  const { base, mine, theirs } = conflict ?? {}
  const hasSides = conflict && conflict.reason !== 'outcome-unknown'
  return html`
    <li class="operation stack ${status}" aria-label=${title}>
      <p class="row">
        <strong>${title}</strong>
        <span class="status"><span aria-hidden="true">${STATUSES[status].sign}</span> ${STATUSES[status].name}</span>
      </p>
      ${facts('row', {
        State: pathsOf(stateOf(operation)).join(),
        Attempts: attempts,
        'Next try': nextAttemptAt === undefined ? undefined : countdown(nextAttemptAt - now),
        'Waits for': blocker && titleOf(blocker, blocker.id),
        'Holds back': holdsBack,
      })}
      ${progress ? progressBar(progress) : nothing}
      ${error ? html`<p>Last error: ${error.category} ${error.httpStatus} · ${error.message}</p>` : nothing}
      <details>
        <summary>Data</summary>
        <div class="stack">
          ${facts('data', {
            Payload: jsonOf(payload),
            ...(hasSides && { Base: jsonOf(base), Mine: jsonOf(mine), Theirs: jsonOf(theirs) }),
          })}
          ${decisionForm(operation, title, decider)}
        </div>
      </details>
      <p class="row">
        ${decisionButtons(operation, title, decider)}
        <label>
          <input type="checkbox" .checked=${followed === id} @change=${() => follow(followed === id ? undefined : id)} />
          Follow in the diagram
        </label>
      </p>
    </li>`
}

function progressBar({ sentBytes, totalBytes }: NonNullable<Operation['progress']>): TemplateResult {
  return html`
    <label class="row">
      <progress value=${sentBytes} max=${totalBytes}></progress>
      Sent ${sentBytes.toLocaleString()} of ${totalBytes.toLocaleString()} bytes
    </label>`
}

function facts(layout: string, values: Record<string, string | number | undefined>): TemplateResult {
  const known = Object.entries(values).filter(([, value]) => value !== undefined)
  return html`<dl class=${layout}>${known.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`
}
