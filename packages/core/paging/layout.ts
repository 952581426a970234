import type { Direction } from 'holdfast/machines'
import type { ListState } from '../storage/index.js'

/** A stretch of a list's positions, with both ends included. */
interface PositionRange {
  low: number
  high: number
}

export const DIRECTIONS = ['prepend', 'append'] as const

/** Positions grow towards the end of a list. */
export function stepOf(direction: Direction): 1 | -1 {
  return direction === 'append' ? 1 : -1
}

export function edgeOf({ low, high }: PositionRange, direction: Direction): number {
  return direction === 'append' ? high : low
}

export function withEdge<T extends PositionRange>(range: T, direction: Direction, edge: number): T {
  return direction === 'append' ? { ...range, high: edge } : { ...range, low: edge }
}

/** Whether `position` lies further in this direction than `edge`. */
export function isBeyond(position: number, edge: number, direction: Direction): boolean {
  return (position - edge) * stepOf(direction) > 0
}

/** The positions that the server has listed since the last refresh. */
export function checkedRange({ checked, low, high }: ListState): PositionRange {
  return checked ?? { low, high }
}

/** Whether "kept pages" are stored in this direction: pages from before the last refresh, beyond the checked range. */
export function hasKeptPages(state: ListState, direction: Direction): boolean {
  return edgeOf(state, direction) !== edgeOf(checkedRange(state), direction)
}

/** Whether the stored members reach the end of the list, as far as is known. */
export function reachesEnd(state: ListState, direction: Direction): boolean {
  return hasKeptPages(state, direction) ? !!state.keptEnds?.[direction] : state.cursors[direction] === undefined
}

/** The stored positions around `position` that no gap interrupts. */
export function segmentAround({ low, high, gaps = [] }: ListState, position: number): PositionRange {
  return {
    low: Math.max(low, ...gaps.filter((gap) => gap < position).map((gap) => gap + 1)),
    high: Math.min(high, ...gaps.filter((gap) => gap > position).map((gap) => gap - 1)),
  }
}
