import type { Row } from 'holdfast'
import type { Shown } from './app.js'
import { type Item, TEXTS, type Text } from './item.js'
import type { User } from './user.js'

/** An edit form. It keeps the Row that it was filled from, however often it is saved and whatever is pulled. */
export interface Form {
  collection: Shown
  row: Row<Item>
  openedAt: number
}

/** Opens a form on the row, in place of the one that was open. Every other form holds a copy, as a store's state does. */
export function openForm({ forms }: User, collection: Shown, row: Row<Item>, openedAt: number): void {
  const index = forms.findIndex((form) => form.row.key === row.key)
  const form = { collection, row: openedAt % 2 === 0 ? row : structuredClone(row), openedAt }
  forms[index < 0 ? forms.length : index] = form
}

/**
 * What a save of the whole form holds. `untouched` has the form's old values, which must not be sent. The texts that
 * this device has written since would be sent, so the user types them anew, which keeps every token unique.
 */
export function wholeForm(user: User, { row, openedAt }: Form): { untouched: Partial<Item>; retyped: Text[] } {
  const { name, title, note, start, end } = row.data
  const since = user.writes.filter((write) => write.name === name && (write.endedAt ?? Infinity) > openedAt)
  return {
    untouched: { name, title, note, ...(!since.some(({ move }) => move) && { start, end }) },
    retyped: TEXTS.filter((text) => since.some(({ field }) => field === text)),
  }
}
