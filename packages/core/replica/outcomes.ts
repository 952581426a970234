import { closedError } from '../model/index.js'
import {
  type Journal,
  type OperationState,
  type Outcome,
  SELECT_STATES,
  STATUS_OF_STATE,
  type StoredOperation,
} from '../storage/index.js'

/** Kept small, and without a promise until one is asked for: there is one for every queued write. */
export interface OutcomeCell {
  outcome?: Outcome | 'closed'
  listeners?: (() => void)[]
}

/** Follows this tab's writes to their first status other than pending, whichever tab sends them. */
export class Outcomes {
  readonly #cells = new Map<string, OutcomeCell>()
  readonly #journal: Journal

  constructor(journal: Journal) {
    this.#journal = journal
    journal.commits$.subscribe(({ outcomes = [], missed }) => {
      for (const { operationId, outcome } of outcomes) this.#settle(operationId, outcome)
      // If this read fails, the client is closing.
      if (missed) this.#reread().catch(() => {})
    })
  }

  /** Call it as the operation is committed, so that no notice can come first. */
  follow({ id, state }: StoredOperation): OutcomeCell {
    const status = STATUS_OF_STATE[state]
    if (status !== 'pending') return { outcome: status }
    const cell = this.#cells.get(id) ?? {}
    this.#cells.set(id, cell)
    return cell
  }

  close(): void {
    for (const id of this.#cells.keys()) this.#settle(id, 'closed')
  }

  #settle(id: string, outcome: OutcomeCell['outcome']): void {
    const cell = this.#cells.get(id)
    if (!cell) return
    this.#cells.delete(id)
    cell.outcome = outcome
    for (const listener of cell.listeners ?? []) listener()
  }

  async #reread(): Promise<void> {
    const ids = [...this.#cells.keys()]
    const [rows = []] = await this.#journal.read(SELECT_STATES)
    // The notice of a discard stays in the log, so after this an operation that is gone was confirmed.
    await this.#journal.catchUp()
    const states = new Map(rows.map(({ id, state }) => [id, state as OperationState]))
    for (const id of ids) {
      const status = STATUS_OF_STATE[states.get(id) ?? 'confirmed']
      if (status !== 'pending') this.#settle(id, status)
    }
  }
}

export async function outcomeOf(cell: OutcomeCell): Promise<Outcome> {
  if (!cell.outcome) {
    await new Promise<void>((resolve) => {
      cell.listeners = [...(cell.listeners ?? []), resolve]
    })
  }
  if (cell.outcome === 'closed') throw closedError()
  return cell.outcome as Outcome
}
