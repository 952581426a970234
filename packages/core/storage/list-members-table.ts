import type { Key } from '../identity.js'
import type { Json } from '../json.js'
import { raw, type Sql, sql } from './sql.js'

/** The rows of each paged list, in the server's order. `rank` is the row's sort value when its page came. */
export const LIST_MEMBERS_TABLE = [
  `CREATE TABLE list_members (
    list TEXT NOT NULL,
    position INTEGER NOT NULL,
    member TEXT NOT NULL,
    rank,
    PRIMARY KEY (list, position)
  ) WITHOUT ROWID`,
  'CREATE UNIQUE INDEX list_members_by_key ON list_members (member, list)',
]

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
