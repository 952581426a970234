import type { Key, Model, Row } from '../../../model/index.js'
import { decodeRow, type Selection } from '../../../query/index.js'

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
 * Makes provisional rows from outlines. A row without a text has been deleted, and is left out. Throws if the schema
 * refuses a row.
 */
export function rowsOf(
  outlines: Outline[],
  texts: Map<Key, string>,
  { model, includes }: { model: Model; includes: Selection['includes'] },
): AnyRow[] {
  return outlines.flatMap(([key, related]) => {
    const text = texts.get(key)
    if (text === undefined) return []
    // The schema may have changed since the last visit, and decoding checks only one that has `toJson`.
    if (!model.shape.accepts(JSON.parse(text).at(-1))) throw new Error('The schema refuses a row.')
    const row: AnyRow = { ...decodeRow(model, text), provisional: true }
    const entries = includes.map((include) => {
      const value = related?.[include.name] ?? undefined
      if (typeof value !== 'object') return [include.name, value]
      return [
        include.name,
        Array.isArray(value) ? rowsOf(value, texts, include) : rowsOf([value.one], texts, include)[0],
      ]
    })
    return includes.length > 0 ? { ...row, related: Object.fromEntries(entries) } : row
  })
}
