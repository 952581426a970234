import stringify from 'fast-json-stable-stringify'
import type { Model, Params } from '../model/index.js'
import type { Selection } from '../query/index.js'
import type { DocumentRef, Draft, ListState } from '../storage/index.js'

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

export async function noteOpened(draft: Draft, { document }: List, now: number): Promise<void> {
  const state = await draft.document(document)
  if (state) draft.putDocument(document, { ...state, openedAt: now })
}
