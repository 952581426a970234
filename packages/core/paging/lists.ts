import stringify from 'fast-json-stable-stringify'
import type { Model, Params } from '../model/index.js'
import type { Selection } from '../query/index.js'
import type { DocumentRef, Draft, ListState } from '../storage/index.js'

/** Identifies a paged list. `document` is where its `ListState` is stored. */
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

/** Records that the list was opened, which postpones its removal as unused. */
export async function noteOpened(draft: Draft, { document }: List, now: number): Promise<void> {
  const state = await draft.document(document)
  if (state) draft.putDocument(document, { ...state, openedAt: now })
}
