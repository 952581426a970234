import type { Operation, Outbox } from 'holdfast'
import { html, nothing, type TemplateResult } from 'lit-html'

/** How the panel carries out what the user decides. */
export interface Decider {
  outbox: Outbox
  /** Runs a decision, and reports either `done` or why it was refused. */
  run(done: string, decision: () => Promise<unknown>): void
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
  const discard = (): void => {
    doom(isDoomed ? undefined : id)
    if (isDoomed) run(`Discarded ${title}.`, () => outbox.discard(operation))
  }
  return html`
    ${canRetry ? button('Retry', 'Retried', () => outbox.retry(operation)) : nothing}
    ${conflict?.reason === 'outcome-unknown' ? button('Send again', 'Repeated', mine) : nothing}
    ${hasSides ? button('Keep mine', 'Kept', mine) : nothing}
    ${hasSides ? button('Take theirs', 'Gave up', () => outbox.resolve(operation, 'theirs')) : nothing}
    <button class=${isDoomed ? 'problem' : ''} @click=${discard} @blur=${() => isDoomed && doom(undefined)}>
      ${isDoomed ? 'Discard for good' : 'Discard'}
    </button>`
}

/** The form for a decision that needs input: corrected fields, or the id of the row that the server made. */
export function decisionForm(
  operation: Operation,
  title: string,
  { outbox, run }: Decider,
): TemplateResult | undefined {
  const { status, kind, conflict } = operation
  const form = (label: string, action: string, decision: (text: string) => Promise<void>): TemplateResult => {
    const submit = (event: SubmitEvent): void => {
      event.preventDefault()
      const text = String(new FormData(event.target as HTMLFormElement).get('text'))
      run(`Settled ${title}.`, () => decision(text))
    }
    return html`
      <form class="row" @submit=${submit}>
        <label>${label} <input name="text" required autocomplete="off" spellcheck="false" /></label>
        <button>${action}</button>
      </form>`
  }

  if (conflict?.reason === 'outcome-unknown') {
    if (kind !== 'create') return undefined
    return form("The server's id for this row", 'Adopt', (text) => outbox.resolve(operation, { adopt: idOf(text) }))
  }
  if (kind === 'delete' || (!conflict && status !== 'permanent-failure')) return undefined
  return form('Corrected fields, as JSON', 'Send corrected', (text) =>
    conflict ? outbox.resolve(operation, { data: fieldsOf(text) }) : outbox.retry(operation, fieldsOf(text)),
  )
}

function idOf(text: string): string | number {
  const id = text.trim()
  return Number.isSafeInteger(Number(id)) && String(Number(id)) === id ? Number(id) : id
}

function fieldsOf(text: string): object {
  if (!text.trimStart().startsWith('{')) throw new TypeError('Write the fields as an object: {"title": "New"}.')
  return JSON.parse(text)
}
