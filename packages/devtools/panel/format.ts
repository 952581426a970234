import type { Operation } from 'holdfast'

/** Each status has a sign and a name, so that colour is never the only way to tell it. */
export const STATUSES: Record<Operation['status'], { sign: string; name: string }> = {
  pending: { sign: '◷', name: 'Pending' },
  'waiting-auth': { sign: '◇', name: 'Waiting for sign-in' },
  conflict: { sign: '⇄', name: 'Conflict' },
  'permanent-failure': { sign: '✕', name: 'Failed' },
}

/** Names an operation. Ids that were made together begin alike, so it is the end that is shown. */
export function titleOf({ collection, kind }: Pick<Operation, 'collection' | 'kind'>, id: string): string {
  return `${kind} ${collection} #${id.slice(-4)}`
}

/** A row's data as JSON. A schema may decode a field to a bigint, which JSON has no word for. */
export function jsonOf(value: unknown): string {
  return JSON.stringify(value, (_, field) => (typeof field === 'bigint' ? String(field) : field), 1) ?? 'none'
}

/** How far away a time is: "in 4 s", "in 3 min" or "due". */
export function countdown(ms: number): string {
  const seconds = Math.ceil(ms / 1000)
  if (seconds <= 0) return 'due'
  return seconds < 120 ? `in ${seconds} s` : `in ${Math.round(seconds / 60)} min`
}
