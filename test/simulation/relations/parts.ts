import type { ServerId } from 'holdfast'
import type { ServerItem } from '../api.js'

/** The fields that have a merge rule. */
export type MergedField = 'labelIds' | 'watchers' | 'prefs'
export type Merged = Pick<ServerItem, MergedField>

/** A change of one member of a set, or of one key in `prefs`. */
export interface PartEdit {
  /** The field and the member, as in `watchers/m7x`. A label is given by its row's name. */
  name: string
  /** The member as the field holds it, or the key in `prefs`. */
  member: ServerId
  /** `PRESENT` for a member that is added, or the key's new value. Absent for a removal. */
  value?: string
  /** A form that is saved again still holds this earlier change. It may take effect again, but need not. */
  isRepeat?: boolean
}

export const PRESENT = 'present'

/** The value of each part that a row has, by the part's name. */
export function partsOf(row: Merged, labelName: (target: ServerId) => string | undefined): Map<string, string> {
  return new Map([
    ...(row.labelIds ?? []).map((target) => [`labelIds/${labelName(target)}`, PRESENT] as const),
    ...(row.watchers ?? []).map((member) => [`watchers/${member}`, PRESENT] as const),
    ...Object.entries(row.prefs ?? {}).map(([key, value]) => [`prefs/${key}`, value] as const),
  ])
}

/** The row with one part changed. */
export function withPart<Row extends Merged>(row: Row, field: MergedField, { member, value }: PartEdit): Row {
  if (field === 'prefs') {
    const { [member]: _, ...others } = row.prefs ?? {}
    return { ...row, prefs: value ? { ...others, [member]: value } : others }
  }
  const members: ServerId[] = row[field] ?? []
  return { ...row, [field]: value ? [...new Set([...members, member])] : members.filter((each) => each !== member) }
}

/** The text that only this edit brings into a row, if there is one. Anyone may add the same label. */
export function uniqueTextOf({ name, member, value }: PartEdit): string | undefined {
  if (name.startsWith('labelIds')) return undefined
  return value === PRESENT ? String(member) : value
}
