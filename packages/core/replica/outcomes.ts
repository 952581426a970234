import { closedError } from '../model/index.js'
import {
  type Journal,
  type OperationState,
  type Outcome,
  SELECT_STATES,
  STATUS_OF_STATE,
  type StoredOperation,
} from '../storage/index.js'

/** Holds one write's outcome. Every queued write has a cell, so it is small and has no promise until one is needed. */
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

  /**
   * Returns the operation's cell. Call this as the operation is committed, or a notice of its outcome could be missed.
   */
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
    settleCell(cell, outcome)
  }

  async #reread(): Promise<void> {
    const ids = [...this.#cells.keys()]
    const [rows = []] = await this.#journal.read(SELECT_STATES)
    // Discards stay in the commit log, and `catchUp` settles them. Any other operation that is gone was confirmed.
    await this.#journal.catchUp()
    const states = new Map(rows.map(({ id, state }) => [id, state as OperationState]))
    for (const id of ids) {
      const status = STATUS_OF_STATE[states.get(id) ?? 'confirmed']
      if (status !== 'pending') this.#settle(id, status)
    }
  }
}

export function settleCell(cell: OutcomeCell, outcome: OutcomeCell['outcome']): void {
  cell.outcome = outcome
  for (const listener of cell.listeners ?? []) listener()
}

/** Waits for the outcome in a cell, and throws if the client closes first. */
export async function outcomeOf(cell: OutcomeCell): Promise<Outcome> {
  if (!cell.outcome) {
    await new Promise<void>((resolve) => {
      cell.listeners = [...(cell.listeners ?? []), resolve]
    })
  }
  if (cell.outcome === 'closed') throw closedError()
  return cell.outcome as Outcome
}
