import type { Direction } from 'holdfast/machines'
import type { Json, Key } from '../model/index.js'
import { raw, type Sql, sql } from './sql.js'

export interface Member {
  position: number
  key: Key
  rank?: Json
}

/** A row that comes on a second page keeps its first place. */
export function insertMembers(list: string, members: Member[]): Sql {
  return sql`INSERT OR IGNORE INTO list_members
    SELECT ${list}, value ->> 'position', value ->> 'key', value ->> 'rank' FROM json_each(${JSON.stringify(members)})`
}

export function deleteMembers(list: string): Sql {
  return sql`DELETE FROM list_members WHERE list = ${list}`
}

export function renameMember(from: Key, to: Key): Sql {
  return sql`UPDATE OR IGNORE list_members SET member = ${to} WHERE member = ${from}`
}

/** A condition on rows: those that this list holds, and no other. */
export function onlyIn(list: string): Sql {
  return sql`key IN (SELECT member FROM list_members WHERE list = ${list})
    AND NOT EXISTS (SELECT 1 FROM list_members WHERE member = key AND list != ${list})`
}

export const CLEAR_MEMBERS = raw('DELETE FROM list_members')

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
