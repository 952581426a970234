import type { Direction } from 'holdfast/machines'
import type { Key } from '../model/index.js'
import type { Page } from '../pull/index.js'
import {
  type Draft,
  deleteMembers,
  deleteMembersAmong,
  deleteMembersAt,
  insertMembers,
  type ListState,
  type Member,
  moveMembers,
  selectPositions,
} from '../storage/index.js'
import { selectJoinedAt } from './joining.js'
import { checkedRange, DIRECTIONS, edgeOf, hasKeptPages, isBeyond, reachesEnd, stepOf, withEdge } from './layout.js'
import { filterOf, type List, rankerOf } from './lists.js'

/** Limits the gaps in a list. Each gap keeps one more run of old pages, so this bounds the list's size on disk. */
const MAX_GAPS = 8
/**
 * A row of a new page proves an overlap with the old pages if its old position is at most this many pages beyond where
 * the new page is expected to end.
 */
const NEAR_PAGES = 2

/**
 * Stores this page as the list's first page. The old pages around it are kept, so that they can still be read offline.
 * If the new page does not overlap them, a gap separates the two until the pages in between have been loaded.
 */
export async function refreshList(draft: Draft, list: List, page: Page, now: number): Promise<void> {
  const stored = await draft.document(list.document)
  // Another pager's refresh started later and has already been stored.
  if (stored && stored.stamp > page.stamp) return
  const { name } = list.document
  const { length } = page.items
  const members = await membersOf(draft, list, page)
  const keys = members.map(({ key }) => key)
  const mayKeep = stored && length > 0 && stored.low <= stored.high && (page.next ?? page.previous) !== undefined
  const old = mayKeep ? await withJoinedRows(draft, list, stored, keys) : undefined
  const kept = old && keptParts(old.state, old.positions, page)
  const { start = 0, before, after } = kept ?? {}
  const checked = { low: start, high: start + length - 1 }

  let { low, high } = checked
  let gaps: number[] = []
  if (!old || (before === undefined && after === undefined)) draft.run('lists', deleteMembers(name))
  else {
    const { state } = old
    draft.run(
      'lists',
      deleteMembersAmong(name, keys, state.low, state.high),
      deleteMembersAt(name, before ?? state.low, after ?? state.high),
    )
    // Members have to move only if old pages are kept on both sides, so that the new page fits exactly between them.
    const distance = before !== undefined && after !== undefined ? checked.high - after : 0
    if (distance !== 0) draft.run('lists', ...moveMembers(name, (after as number) + 1, state.high, distance))
    if (before !== undefined) low = state.low
    if (after !== undefined) high = state.high + distance
    const oldGaps = (state.gaps ?? []).flatMap((gap) =>
      before !== undefined && gap < before ? [gap] : after !== undefined && gap > after ? [gap + distance] : [],
    )
    gaps = kept?.gap === undefined ? oldGaps : [...oldGaps, kept.gap]
  }

  draft.run(
    'lists',
    insertMembers(
      name,
      members.map((member) => ({ ...member, position: start + member.position })),
    ),
  )
  draft.putDocument(list.document, {
    ...{ collection: list.model.name, generation: (stored?.generation ?? 0) + 1, stamp: page.stamp },
    ...{ firstPageStart: start, firstPageLength: length, low, high, checked, gaps },
    keptEnds: stored && { append: reachesEnd(stored, 'append'), prepend: reachesEnd(stored, 'prepend') },
    ...{ cursors: { append: page.next, prepend: page.previous }, lastSyncedAt: now, openedAt: now },
  })
}

/** Where a new first page starts. The old members below `before` and above `after` stay, where those are set. */
interface KeptParts {
  start: number
  before?: number
  after?: number
  gap?: number
}

/** `positions` are the old positions of the page's rows, in the page's order. */
function keptParts(old: ListState, positions: number[], { items: { length }, next, previous }: Page): KeptParts {
  const oldStart = old.firstPageStart ?? 0
  const oldPage = { low: oldStart, high: oldStart + old.firstPageLength - 1 }
  const [first, last] = DIRECTIONS.map((direction) =>
    overlapEnd(positions, edgeOf(oldPage, direction), length, direction),
  )
  const before = previous !== undefined && first !== undefined && first > old.low ? first : undefined
  const after = next !== undefined && last !== undefined && last < old.high ? Math.max(last, before ?? last) : undefined
  const overlaps = next !== undefined ? last !== undefined : first !== undefined
  if (overlaps) return { start: before ?? (after === undefined ? 0 : after - length + 1), before, after }

  if ((old.gaps?.length ?? 0) >= MAX_GAPS) return { start: 0 }
  if (next !== undefined) return { start: old.low - 1 - length, after: old.low - 1, gap: old.low - 1 }
  return { start: old.high + 2, before: old.high + 1, gap: old.high + 1 }
}

/**
 * The old position at which a page ends in this direction, or `undefined` if it does not overlap the old members. A
 * single row from far away does not prove an overlap, since it may have moved to the front, as in an inbox. Two rows
 * that were neighbours do.
 */
function overlapEnd(
  positions: number[],
  expected: number,
  pageLength: number,
  direction: Direction,
): number | undefined {
  const outwards = direction === 'append' ? positions : positions.toReversed()
  return outwards.findLast((position, index) => {
    const distance = (position - (outwards[index - 1] ?? position)) * stepOf(direction)
    return distance === 1 || !isBeyond(position, expected + NEAR_PAGES * pageLength * stepOf(direction), direction)
  })
}

/**
 * Adds a page at one end of the checked range, and replaces the kept members that it covers. Does nothing if the list
 * has been refreshed, or extended in this direction, since the state `from` was read.
 */
export async function extendList(
  draft: Draft,
  list: List,
  from: ListState,
  direction: Direction,
  page: Page,
): Promise<void> {
  const state = await draft.document(list.document)
  if (state?.generation !== from.generation || state.cursors[direction] !== from.cursors[direction]) return
  const { name } = list.document
  const { length } = page.items
  const step = stepOf(direction)
  const onward = direction === 'append' ? page.next : page.previous
  const members = await membersOf(draft, list, page)
  const [edge, farEnd] = [edgeOf(checkedRange(state), direction), edgeOf(state, direction)]
  const newEdge = edge + step * length
  let next = withEdge(state, direction, newEdge)

  if (hasKeptPages(state, direction)) {
    const keys = members.map(({ key }) => key)
    const overlap = (await positionsOf(draft, list, keys)).filter((position) => isBeyond(position, edge, direction))
    const covered = onward === undefined ? farEnd : (overlapEnd(overlap, newEdge, length, direction) ?? edge)
    const distance = newEdge - covered
    const beyond = (start: number, end: number): [number, number] => (step > 0 ? [start + 1, end] : [end, start - 1])
    draft.run(
      'lists',
      deleteMembersAmong(name, keys, ...beyond(edge, farEnd)),
      deleteMembersAt(name, ...beyond(edge, covered)),
    )
    if (distance !== 0) draft.run('lists', ...moveMembers(name, ...beyond(covered, farEnd), distance))
    const gaps = state.gaps?.flatMap((gap) =>
      !isBeyond(gap, edge, direction) ? [gap] : isBeyond(gap, covered, direction) ? [gap + distance] : [],
    )
    next = { ...withEdge(state, direction, farEnd + distance), gaps, moves: (state.moves ?? 0) + 1 }
  }

  const start = step > 0 ? edge + 1 : newEdge
  draft.run(
    'lists',
    insertMembers(
      name,
      members.map((member) => ({ ...member, position: start + member.position })),
    ),
  )
  const checked = withEdge(checkedRange(state), direction, newEdge)
  draft.putDocument(list.document, { ...next, checked, cursors: { ...state.cursors, [direction]: onward } })
}

/**
 * Rows from a pull or a feed can show beyond the end of an ordered list without being members. A refresh would drop
 * those that are not on its page, so this makes them members first. It also returns the old positions of `keys`.
 */
async function withJoinedRows(
  draft: Draft,
  list: List,
  stored: ListState,
  keys: Key[],
): Promise<{ state: ListState; positions: number[] }> {
  let state = stored
  const added = new Map<Key, number>()
  const openEnds = DIRECTIONS.filter((direction) => !hasKeptPages(stored, direction) && reachesEnd(stored, direction))
  for (const direction of list.selection.order.length > 0 ? openEnds : []) {
    const belongs = await filterOf(list, (...statements) => draft.peek(...statements))
    const [rows = []] = await draft.peek(selectJoinedAt(list, belongs, stored, direction))
    const joined = rows.filter(({ key }) => !added.has(String(key)))
    if (joined.length === 0) continue
    const edge = edgeOf(stored, direction)
    const members = joined.map(({ key, rank }, index) => ({
      key: String(key),
      rank,
      position: edge + stepOf(direction) * (index + 1),
    }))
    for (const { key, position } of members) added.set(key, position)
    draft.run('lists', insertMembers(list.document.name, members))
    state = withEdge(state, direction, edge + stepOf(direction) * members.length)
  }
  return { state, positions: await positionsOf(draft, list, keys, added) }
}

/** The positions of those of `keys` that are members, in the order of `keys`. `added` are not yet in the database. */
async function positionsOf(
  draft: Draft,
  { document }: List,
  keys: Key[],
  added = new Map<Key, number>(),
): Promise<number[]> {
  const [rows = []] = await draft.peek(selectPositions(document.name, keys))
  const positions = new Map([
    ...added,
    ...rows.map(({ member, position }): [Key, number] => [String(member), Number(position)]),
  ])
  return keys.flatMap((key) => positions.get(key) ?? [])
}

/** A page's members, with positions from 0. Call `draft.loadIds` first. A skipped item leaves its position unused. */
async function membersOf(draft: Draft, list: List, { items }: Page): Promise<Member[]> {
  const listed = items.flatMap(({ id }, position) => {
    const row = draft.withId(list.model.name, id)
    return row?.copy ? [{ position, key: row.key, data: row.copy.data }] : []
  })
  const rankOf = await rankerOf(
    draft,
    list,
    listed.map(({ data }) => data),
  )
  return listed.map(({ position, key, data }) => ({ position, key, rank: rankOf(data) }))
}
