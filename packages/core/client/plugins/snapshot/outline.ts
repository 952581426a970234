import type { JsonObject, Key, Row } from '../../../model/index.js'
import { decodeRow, matches, type Selection, valuesIn } from '../../../query/index.js'

type AnyRow = Row<unknown>

/** A row of a result without its content: its key, and for each include a count or the outlines of its rows. */
export type Outline = [key: Key, related?: Record<string, number | { one: Outline } | Outline[] | null>]

export function outlineOf({ key, related }: AnyRow): Outline {
  if (!related) return [key]
  const entries = Object.entries(related).map(([name, value]) => {
    if (Array.isArray(value)) return [name, value.map(outlineOf)]
    return [name, typeof value === 'object' ? { one: outlineOf(value as AnyRow) } : (value ?? null)]
  })
  return [key, Object.fromEntries(entries)]
}

/** The keys of these rows and of all that they include. */
export function keysIn(outlines: Outline[]): Key[] {
  return outlines.flatMap(([key, related = {}]) => [
    key,
    ...Object.values(related).flatMap((value) => {
      if (typeof value === 'number' || !value) return []
      return keysIn(Array.isArray(value) ? value : [value.one])
    }),
  ])
}

/**
 * Makes provisional rows from outlines. The texts may be newer than the outlines, so a row is left out if it has been
 * deleted, no longer matches, or no longer `belongs` to the row that includes it. Throws if the schema refuses a row.
 */
export function rowsOf(
  outlines: Outline[],
  texts: Map<Key, string>,
  { model, where, includes }: Selection,
  belongs: (key: Key, data: JsonObject) => boolean = () => true,
): AnyRow[] {
  return outlines.flatMap(([key, related]) => {
    const text = texts.get(key)
    const data: JsonObject | undefined = text && JSON.parse(text).at(-1)
    if (!text || !data || matches(where, data) === false || !belongs(key, data)) return []
    // The schema may have changed since the last visit, and `decodeRow` validates only if the schema has `toJson`.
    if (!model.shape.accepts(data)) throw new Error('The schema refuses a row.')
    const row: AnyRow = { ...decodeRow(model, text), provisional: true }
    const entries = includes.map((include) => {
      const value = related?.[include.name] ?? undefined
      if (typeof value !== 'object') return [include.name, value]
      const refers = (from: JsonObject, to: Key): boolean => valuesIn(include.ref, from).flat().includes(to)
      const isRelated: typeof belongs = (other, its) =>
        include.gives === 'targets' ? refers(data, other) : refers(its, key)
      const rows = rowsOf(Array.isArray(value) ? value : [value.one], texts, include, isRelated)
      return [include.name, Array.isArray(value) ? rows : rows[0]]
    })
    return includes.length > 0 ? { ...row, related: Object.fromEntries(entries) } : row
  })
}
