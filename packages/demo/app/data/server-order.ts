import type { Row } from 'holdfast'
import type { Placed } from '../../model.js'

const positionOf = ({ data }: Row<Placed>): number => data.position ?? Number.MAX_SAFE_INTEGER

/**
 * Sorts rows as the server lists them, so that every device shows the same order. Unsent rows come last, which is why
 * this does not use `orderBy`: that would put the rows without a position first.
 */
export function inServerOrder<T extends Placed>(rows: Row<T>[]): Row<T>[] {
  return [...rows].sort((one, other) => positionOf(one) - positionOf(other))
}
