import type { Operation, Outbox } from 'holdfast'
import { html, nothing, type TemplateResult } from 'lit-html'
import { correctionOf } from './correction.js'

const DOUBT_WARNING = 'The server may already have this write, and discarding does not undo it there.'

/** How the panel carries out what the user decides. */
export interface Decider {
  outbox: Outbox
  /** Runs a decision, and reports either `done` or why it was refused. */
  run(done: string, decision: () => Promise<unknown>): void
  /** Whether the server may have applied the operation. */
  isInDoubt(operation: Operation): boolean
  /** The operation whose loss the user has been asked to confirm. */
  doomed: string | undefined
  doom(id: string | undefined): void
}

/** The buttons for what can be done with an operation in its present status. */
export function decisionButtons(operation: Operation, title: string, decider: Decider): TemplateResult {
  const { outbox, run, doom } = decider
  const { id, status, conflict, nextAttemptAt } = operation
  const button = (label: string, done: string, decision: () => Promise<void>): TemplateResult =>
    html`<button @click=${() => run(`${done} ${title}.`, decision)}>${label}</button>`

  const canRetry = status === 'pending' ? nextAttemptAt !== undefined : !conflict || conflict.reason === 'business'
  const hasSides = conflict?.reason === 'version' || conflict?.reason === 'deleted'
  const mine = (): Promise<void> => outbox.resolve(operation, 'mine')
  const isDoomed = decider.doomed === id
  const isInDoubt = decider.isInDoubt(operation)
  const discard = (): void => {
    doom(isDoomed ? undefined : id)
    if (isDoomed) run(`Discarded ${title}.${isInDoubt ? ` ${DOUBT_WARNING}` : ''}`, () => outbox.discard(operation))
  }
  return html`
    ${canRetry ? button('Retry', 'Retried', () => outbox.retry(operation)) : nothing}
    ${conflict?.reason === 'outcome-unknown' ? button('Send again', 'Repeated', mine) : nothing}
    ${hasSides ? button('Keep mine', 'Kept', mine) : nothing}
    ${hasSides ? button('Take theirs', 'Gave up', () => outbox.resolve(operation, 'theirs')) : nothing}
    <button class=${isDoomed ? 'problem' : ''} @click=${discard} @blur=${() => isDoomed && doom(undefined)}>
      ${isDoomed ? 'Discard for good' : 'Discard'}
    </button>
    ${isDoomed && isInDoubt ? html`<span class="problem warning" role="alert">${DOUBT_WARNING}</span>` : nothing}`
}

/** The form for a decision that needs input: corrected fields, or the id of the row that the server made. */
export function decisionForm(
  operation: Operation,
  title: string,
  { outbox, run }: Decider,
): TemplateResult | undefined {
  const { status, kind, conflict, payload } = operation
  const form = (
    fields: TemplateResult,
    action: string,
    decision: (form: FormData) => Promise<void>,
  ): TemplateResult => {
    const submit = (event: SubmitEvent): void => {
      event.preventDefault()
      const values = new FormData(event.target as HTMLFormElement)
      run(`Settled ${title}.`, () => decision(values))
    }
    return html`<form class="row" @submit=${submit}>${fields}<button>${action}</button></form>`
  }

  if (conflict?.reason === 'outcome-unknown') {
    if (kind !== 'create') return undefined
    return form(textField("The server's id for this row", ''), 'Adopt', (values) =>
      outbox.resolve(operation, { adopt: idOf(String(values.get('text'))) }),
    )
  }
  if (kind === 'delete' || (!conflict && status !== 'permanent-failure')) return undefined
  const fields = html`
    ${textField('Corrected fields, as JSON', JSON.stringify(payload ?? {}))}
    <label title="A field that the collection's schema lacks is not sent.">
      <input type="checkbox" name="allowsNewFields" /> Allow new fields
    </label>`
  return form(fields, 'Send corrected', (values) => {
    const data = correctionOf(operation, String(values.get('text')), values.has('allowsNewFields'))
    return conflict ? outbox.resolve(operation, { data }) : outbox.retry(operation, data)
  })
}

/** `start` is set as an attribute, so drawing the panel again keeps what the user has typed. */
function textField(label: string, start: string): TemplateResult {
  return html`
    <label class="text">${label} <input name="text" value=${start} required autocomplete="off" spellcheck="false" /></label>`
}

function idOf(text: string): string | number {
  const id = text.trim()
  return Number.isSafeInteger(Number(id)) && String(Number(id)) === id ? Number(id) : id
}
