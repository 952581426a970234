import stringify from 'fast-json-stable-stringify'
import type { Direction } from 'holdfast/machines'
import type { Model, Params } from '../model/index.js'
import type { Page } from '../pull/index.js'
import type { Selection } from '../query/index.js'
import { type DocumentRef, type Draft, deleteMembers, insertMembers, type ListState } from '../storage/index.js'

/** A list as a pager names it. */
export interface List {
  model: Model
  params: Params
  selection: Selection
  document: DocumentRef<ListState>
}

export function listOf(model: Model, params: Params, selection: Selection): List {
  return {
    model,
    params,
    selection,
    document: { table: 'lists', name: stringify([model.name, params, selection.order]) },
  }
}

/** Makes this page the whole list. */
export async function restartList(draft: Draft, list: List, page: Page, now: number): Promise<void> {
  const old = await draft.document(list.document)
  // Another pager's refresh, which started later, has been quicker.
  if (old && old.stamp > page.stamp) return
  const { length } = page.items
  draft.run('lists', deleteMembers(list.document.name))
  addMembers(draft, list, page, 0)
  draft.putDocument(list.document, {
    ...{ collection: list.model.name, generation: (old?.generation ?? 0) + 1, stamp: page.stamp },
    ...{ firstPageLength: length, low: 0, high: length - 1, cursors: { append: page.next, prepend: page.previous } },
    ...{ lastSyncedAt: now, openedAt: now },
  })
}

/** Adds a page at one end, unless the list has moved on since `from`. */
export async function extendList(
  draft: Draft,
  list: List,
  from: ListState,
  direction: Direction,
  page: Page,
): Promise<void> {
  const state = await draft.document(list.document)
  if (state?.generation !== from.generation || state.cursors[direction] !== from.cursors[direction]) return
  const { length } = page.items
  const isAppend = direction === 'append'
  addMembers(draft, list, page, isAppend ? state.high + 1 : state.low - length)
  draft.putDocument(list.document, {
    ...state,
    ...(isAppend ? { high: state.high + length } : { low: state.low - length }),
    cursors: { ...state.cursors, [direction]: isAppend ? page.next : page.previous },
  })
}

export async function noteOpened(draft: Draft, { document }: List, now: number): Promise<void> {
  const state = await draft.document(document)
  if (state) draft.putDocument(document, { ...state, openedAt: now })
}

/** The page's ids must have been loaded. An item that was skipped leaves a gap. */
function addMembers(draft: Draft, { model, selection, document }: List, { items }: Page, start: number): void {
  const field = selection.order[0]?.[0]
  const members = items.flatMap(({ id }, index) => {
    const row = draft.withId(model.name, id)
    return row?.copy
      ? [{ position: start + index, key: row.key, rank: field === undefined ? undefined : row.copy.data[field] }]
      : []
  })
  draft.run('lists', insertMembers(document.name, members))
}
