import { dequal } from 'dequal/lite'
import { isSameId, type Key, type Model, type Row, type ServerId, type SqlRow } from '../model/index.js'
import type { Journal, RowChange } from '../storage/index.js'
import { refuse } from './operand.js'
import { selectCount, selectRow, selectRows } from './query-sql.js'
import type { Effect, Reading } from './reading.js'
import { isSelected, ResultPart } from './result-part.js'
import { RowDecoder } from './row-decoder.js'
import { lookedUpBy, partsOf, type Selection } from './selection.js'
import type { Condition } from './where.js'

type RowAddress = Key | { id: ServerId }

export function textsOf(rows: SqlRow[] = []): string[] {
  return rows.map(({ row }) => String(row))
}

/** Whether a change may alter the values that a query looks up through references to these collections. */
export function changesLookup(collections: string[], { collection, before, after }: RowChange): boolean {
  return collections.includes(collection) && !dequal(before, after)
}

/** The rows of a query, with their includes. */
export function rowsReading(journal: Journal, selection: Selection): Reading<Row<unknown>[]> {
  const selections = partsOf(selection)
  const lookedUp = selections.flatMap(lookedUpBy)
  const top = new ResultPart(journal, selection)
  const { parts } = top
  return {
    collections: [...new Set([...selections.map(({ model }) => model.name), ...lookedUp])],
    conditions: selections.map(({ where }) => where),
    select(conditions) {
      for (const [index, part] of parts.entries()) part.where = conditions[index] as Condition
      const withResolved = <S extends Selection>(each: S): S => ({
        ...each,
        where: conditions[selections.indexOf(each)],
        includes: each.includes.map(withResolved),
      })
      return selectRows(withResolved(selection))
    },
    async load(rows) {
      for (const [index, part] of parts.entries()) part.load(rows.filter((row) => (row.part ?? 0) === index))
      return (await Promise.all(parts.map((part) => part.repair()))).includes(true)
    },
    apply(change) {
      const effects = parts.map((part) => part.apply(change))
      return changesLookup(lookedUp, change) || effects.includes('outdated')
        ? 'outdated'
        : effects.includes('updated')
          ? 'updated'
          : 'none'
    },
    result: () => top.build(),
  }
}

/** The number of rows that a query's `where` and `search` match. It follows this tab's commits without reading. */
export function countReading(selection: Selection): Reading<number> {
  const { model } = selection
  const lookedUp = lookedUpBy({ where: selection.where, order: [] })
  let { where } = selection
  let count = 0
  return {
    collections: [model.name, ...lookedUp],
    conditions: [where],
    select([resolved]) {
      where = resolved as Condition
      return selectCount({ ...selection, where })
    },
    load([row]) {
      count = Number(row?.count)
      return false
    },
    apply(change): Effect {
      if (changesLookup(lookedUp, change)) return 'outdated'
      if (change.collection !== model.name || dequal(change.before, change.after)) return 'none'
      const [was, is] = [change.before, change.after].map((data) => isSelected(where, selection, data))
      if (was === undefined || is === undefined) return 'outdated'
      count += Number(is) - Number(was)
      return 'updated'
    },
    result: () => count,
  }
}

/** One row, by its key or its id. */
export function rowReading(journal: Journal, model: Model, which: RowAddress): Reading<Row<unknown> | undefined> {
  if (typeof which !== 'string' && !['string', 'number'].includes(typeof which?.id))
    refuse(model, 'a row is named by its key, or by { id }.')
  const decoder = new RowDecoder(journal, model)
  let row: Row<unknown> | undefined
  // The key may be an alias, so until a row is found, any changed row could be the one.
  const mayBeIt = ({ key, id }: RowChange): boolean =>
    row ? key === row.key : typeof which === 'string' || isSameId(id, which.id)
  return {
    collections: [model.name],
    conditions: [],
    select: () => selectRow(model.name, which),
    load(rows) {
      row = decoder.decodeAll(textsOf(rows))[0]
      return decoder.repair()
    },
    apply: (change) => (change.collection === model.name && mayBeIt(change) ? 'outdated' : 'none'),
    result: () => row,
  }
}
