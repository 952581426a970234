import stringify from 'fast-json-stable-stringify'
import type { Direction } from 'holdfast/machines'
import type { Model } from '../collections/model.js'
import type { Params } from '../ports/remote.js'
import type { Page } from '../pull/reader.js'
import { parseScopeName } from '../pull/sync-state.js'
import type { Selection } from '../queries/query.js'
import { type Document, selectDocuments } from '../storage/documents.js'
import type { Draft } from '../storage/draft.js'
import { deleteMembers, insertMembers, onlyIn } from '../storage/list-members-table.js'
import { forgetRecords } from '../storage/rows-table.js'

/** What is stored of a paged list, beside its members. Its first page has the positions from 0. */
export interface ListState {
  collection: string
  /** Raised by each refresh. */
  generation: number
  /** When the request of that refresh started. */
  stamp: number
  firstPageLength: number
  low: number
  high: number
  /** Where to go on at each end. An end without a cursor has been reached. */
  cursors: Partial<Record<Direction, string>>
  lastSyncedAt: number
  openedAt: number
}

/** A list as a pager names it. */
export interface List {
  model: Model
  params: Params
  selection: Selection
  document: Document<ListState>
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

/** Removes the lists that nobody has opened since then, and the rows that nothing else has asked for. */
export async function collectLists(draft: Draft, since: number, referable: string[]): Promise<void> {
  const [lists = [], scopes = []] = await draft.peek(selectDocuments('lists'), selectDocuments('sync_state'))
  const pulled = scopes.flatMap(({ name, value }) => {
    const [collection, feedParams] = parseScopeName(String(name))
    return feedParams || JSON.parse(String(value)).isPulled ? [collection] : []
  })
  for (const { name } of lists.filter(({ value }) => JSON.parse(String(value)).openedAt < since)) {
    const document: Document<ListState> = { table: 'lists', name: String(name) }
    const state = await draft.document(document)
    if (!state || state.openedAt >= since) continue
    const rows = pulled.includes(state.collection) ? [] : forgetRecords(onlyIn(document.name), referable)
    draft.run('everything', ...rows, deleteMembers(document.name))
    draft.putDocument(document, undefined)
  }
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
