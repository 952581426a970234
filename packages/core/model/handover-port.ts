import type { Parcel, Receipt } from './scheduler-port.js'

/** What Background Sync needs from the outbox. `send/` provides it, and `background/` calls it. */
export interface HandoverOutbox {
  /**
   * Marks the operations that a courier may send as handed over, and returns the requests of all handed-over
   * operations.
   */
  pack(): Promise<Parcel[]>
  /** Ends the hand-over of every operation, and stores what the courier's receipts say became of each. */
  takeBack(receipts: Receipt[]): Promise<void>
}

/** What the drain needs from Background Sync. `background/` provides it, and `send/` calls it. */
export interface Handover {
  /** Whether a courier may hold operations, which must be recalled before the page sends any. */
  readonly isActive: boolean
  handOver(): void
  recall(): Promise<void>
  /** Resolves when no hand-over or recall is under way. */
  idle(): Promise<unknown>
}
