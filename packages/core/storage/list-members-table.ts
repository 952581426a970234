import type { Direction } from 'holdfast/machines'
import type { Json, Key } from '../model/index.js'
import { list, raw, type Sql, sql } from './sql.js'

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

/**
 * Removes every list of a collection, with its members. A list's name is a JSON array that starts with its collection.
 */
export function deleteListsOf(collection: string): Sql[] {
  return [
    sql`DELETE FROM list_members WHERE list ->> 0 = ${collection}`,
    sql`DELETE FROM lists WHERE name ->> 0 = ${collection}`,
  ]
}

/** Removes the members between two positions, both included. */
export function deleteMembersAt(list: string, from: number, to: number): Sql {
  return sql`DELETE FROM list_members WHERE list = ${list} AND position BETWEEN ${from} AND ${to}`
}

/** As `deleteMembersAt`, but only the members with these keys. */
export function deleteMembersAmong(name: string, keys: Key[], from: number, to: number): Sql {
  return sql`DELETE FROM list_members WHERE member IN ${list(keys)} AND +list = ${name} AND +position BETWEEN ${from} AND ${to}`
}

/** Far beyond any position in use. */
const PARKING = 2 ** 40

/**
 * Moves members by `distance`. SQLite checks the primary key after each row, so they first move to unused positions.
 */
export function moveMembers(list: string, from: number, to: number, distance: number): Sql[] {
  return [
    sql`UPDATE list_members SET position = position + ${PARKING} WHERE list = ${list} AND position BETWEEN ${from} AND ${to}`,
    sql`UPDATE list_members SET position = position + ${distance - PARKING} WHERE list = ${list} AND position > ${PARKING / 2}`,
  ]
}

/** The positions of those of these rows that are members. */
export function selectPositions(name: string, keys: Key[]): Sql {
  return sql`SELECT member, position FROM list_members WHERE member IN ${list(keys)} AND +list = ${name}`
}

export function renameMember(from: Key, to: Key): Sql {
  return sql`UPDATE OR IGNORE list_members SET member = ${to} WHERE member = ${from}`
}

/** A condition that matches the rows which are in this list and in no other list. */
export function onlyIn(list: string): Sql {
  return sql`key IN (SELECT member FROM list_members WHERE list = ${list})
    AND NOT EXISTS (SELECT 1 FROM list_members WHERE member = key AND list != ${list})`
}

export const CLEAR_MEMBERS = raw('DELETE FROM list_members')

/** What is stored of a paged list, beside its members. */
export interface ListState {
  collection: string
  /** Raised by each refresh. */
  generation: number
  /** The stamp of the latest refresh's request. */
  stamp: number
  /** The position at which the first page starts. Default 0. */
  firstPageStart?: number
  firstPageLength: number
  /** The first and the last position that is stored. */
  low: number
  high: number
  /**
   * The positions that the server has listed since the last refresh. Those outside it are kept from before, and are
   * checked when a reader reaches them. Default: all.
   */
  checked?: { low: number; high: number }
  /** Positions at which an unknown number of rows is missing, because a refresh did not overlap the stored pages. */
  gaps?: number[]
  /** The ends at which the kept pages had reached the end of the list. */
  keptEnds?: Partial<Record<Direction, boolean>>
  /** Raised whenever kept members move to other positions. */
  moves?: number
  /** The cursor for the next page at each end of the checked positions. No cursor means that the list ends there. */
  cursors: Partial<Record<Direction, string>>
  lastSyncedAt: number
  openedAt: number
}
