import stringify from 'fast-json-stable-stringify'
import {
  type Json,
  type JsonObject,
  type Key,
  type Model,
  type Params,
  type SqlRow,
  sortKeyOf,
} from '../model/index.js'
import { isCollated, resolved, type Selection, valuesIn, visibleWhere } from '../query/index.js'
import type { DocumentRef, Draft, ListState, Sql } from '../storage/index.js'

/** Identifies a paged list. `document` is where its `ListState` is stored. */
export interface List {
  model: Model
  params: Params
  selection: Selection
  document: DocumentRef<ListState>
}

export function listOf(model: Model, params: Params, selection: Selection): List {
  // The stored ranks of a collated list are sort keys, so it is not the same list as before `collate` was declared.
  const order = selection.order.map(({ operand, path, direction }) => [
    path,
    direction,
    ...(isCollated(operand) ? ['collated'] : []),
  ])
  return {
    model,
    params,
    selection,
    document: { table: 'lists', name: stringify([model.name, params, order]) },
  }
}

/** SQL that matches the visible rows for which the list's `where` holds. */
export async function filterOf(
  { model, selection }: List,
  read: (...statements: Sql[]) => Promise<SqlRow[][]>,
): Promise<Sql> {
  const [where] = await resolved(read, [selection.where])
  return visibleWhere(model, where)
}

/**
 * Returns a function that gives the first sort value of a row's data, as `rankSql` would. That function works only for
 * the `rows` that are passed here, because the rows that they refer to are loaded in advance.
 */
export async function rankerOf(
  draft: Draft,
  { selection }: List,
  rows: JsonObject[],
): Promise<(data: JsonObject) => Json | undefined> {
  const operand = selection.order[0]?.operand
  if (!operand) return () => undefined
  const { via } = operand
  const targetOf = (data: JsonObject): Key => String(via && valuesIn(via, data)[0])
  const targets = via && (await draft.rowsByKey(rows.map(targetOf)))
  return (data) => {
    const [value] = valuesIn(operand, (targets ? targets.get(targetOf(data))?.data : data) ?? {})
    return typeof value === 'string' && isCollated(operand) ? sortKeyOf(value) : value
  }
}

/** Records that the list was opened, which postpones its removal as unused. */
export async function noteOpened(draft: Draft, { document }: List, now: number): Promise<void> {
  const state = await draft.document(document)
  if (state) draft.putDocument(document, { ...state, openedAt: now })
}
