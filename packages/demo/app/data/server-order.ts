import type { Row } from 'holdfast'
import type { Positioned } from '../../model.js'

const positionOf = ({ data }: Row<Positioned>): number => data.position ?? Number.MAX_SAFE_INTEGER

/**
 * Sorts rows as the server lists them, so that every device shows the same order. Unsent rows come last, which is why
 * this does not use `orderBy`: that would put the rows without a position first.
 */
export function inServerOrder<T extends Positioned>(rows: Row<T>[]): Row<T>[] {
  return [...rows].sort((one, other) => positionOf(one) - positionOf(other))
}
