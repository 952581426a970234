import { type Json, type JsonObject, sortKeyOf } from '../model/index.js'
import { isCollated, valuesIn } from './operand.js'
import type { Selection } from './selection.js'

type Order = Selection['order']

/** A value in a form that JavaScript's `<` orders as SQLite does, among values of the same type. */
type SortValue = null | number | string

/** Where a row stands in an order: its value for each entry of the `orderBy`, and its `seq`, which breaks ties. */
export interface Place {
  values: SortValue[]
  seq: number
}

/** The counterpart of `orderSql` in memory. Returns `undefined` if only SQLite can tell where the row belongs. */
export function placeOf(order: Order, data: JsonObject, seq: number): Place | undefined {
  const values = order.map(({ operand }) => {
    const [value = null] = valuesIn(operand, data)
    return sortValueOf(isCollated(operand) && typeof value === 'string' ? sortKeyOf(value) : value)
  })
  return values.includes(undefined) ? undefined : { values: values as SortValue[], seq }
}

export function comesBefore(order: Order, one: Place, other: Place): boolean {
  for (const [index, { direction }] of order.entries()) {
    const [mine, theirs] = [one.values[index] as SortValue, other.values[index] as SortValue]
    if (mine !== theirs) return isLess(mine, theirs) === (direction === 'asc')
  }
  return one.seq < other.seq === (order.at(-1)?.direction !== 'desc')
}

/** SQLite puts null first, then numbers, and then text. */
function isLess(one: SortValue, other: SortValue): boolean {
  if (one === null || other === null) return one === null
  return typeof one === typeof other ? one < other : typeof one === 'number'
}

function sortValueOf(value: Json): SortValue | undefined {
  if (value === null) return null
  // Versions of SQLite round very large numbers differently, and differ on a NUL and on half a surrogate pair.
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : undefined
  if (typeof value === 'boolean') return Number(value)
  const text = typeof value === 'string' ? value : JSON.stringify(value)
  if (text.includes('\0') || /\p{Cs}/u.test(text)) return undefined
  // SQLite compares code points. Moving the surrogates above all other units makes JavaScript do the same.
  return text.replace(/[\ud800-\uffff]/g, (unit) =>
    String.fromCharCode(unit.charCodeAt(0) + (unit < '\ue000' ? 0x2000 : -0x800)),
  )
}
