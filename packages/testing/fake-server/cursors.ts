import { problem, type ServerRequest } from './messages.js'
import type { State } from './state.js'

/** Where a row stands in an order: its sort value, then a number that breaks ties. */
export type Position = [value: string | number, tieBreak: number]

export function toCursor(state: State, position: Position): string {
  return JSON.stringify([state.cursorEpoch, ...position])
}

export function readCursor(state: State, cursor: string): Position {
  const [epoch, value, tieBreak] = parse(cursor)
  if (typeof tieBreak !== 'number' || (typeof value !== 'string' && typeof value !== 'number')) {
    throw problem(400, 'This server did not issue that cursor.')
  }
  if (epoch !== state.cursorEpoch) throw problem(410, 'The cursor has expired. Start again without one.')
  return [value, tieBreak]
}

function parse(cursor: string): unknown[] {
  try {
    return [...JSON.parse(cursor)]
  } catch {
    return []
  }
}

export function pageSizeOf(state: State, request: ServerRequest): number {
  return Math.min(wholeNumber(request, 'limit', 1) ?? Number.POSITIVE_INFINITY, state.settings.pageSize)
}

export function wholeNumber({ query }: ServerRequest, name: string, least: number): number | undefined {
  if (query[name] === undefined) return undefined
  const value = Number(query[name])
  if (Number.isInteger(value) && value >= least) return value
  throw problem(400, `${name} must be a whole number, at least ${least}.`)
}
