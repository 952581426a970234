import { raw, type Sql, sql } from './sql.js'

/** No collection has this many migrations. */
const UNREACHABLE_VERSION = 1_000_000_000

/** Makes format 2 from format 1. `collections` are the names that the app declares. */
export function format2(collections: string[]): Sql[] {
  return [...TABLES.map(raw), fenceOffFormat1(collections)]
}

const ADD_FILES = `INSERT INTO files SELECT new.key, value ->> 'id', value ->> 'size',
  CASE WHEN value ->> 'version' IS NOT NULL THEN new.revision END FROM json_each(new.files)`

const TABLES = [
  `ALTER TABLE rows ADD COLUMN sort_keys TEXT`,

  // The members of indexed arrays. Each declared index has triggers of its own that keep its entries.
  `CREATE TABLE row_members (field TEXT, member, seq INTEGER, PRIMARY KEY (field, member, seq)) WITHOUT ROWID`,

  // Triggers keep `row_refs` in step with `rows.refs`.
  `ALTER TABLE rows ADD COLUMN refs TEXT`,
  `CREATE TABLE row_refs (target TEXT, key TEXT, PRIMARY KEY (target, key)) WITHOUT ROWID`,
  `CREATE TRIGGER row_refs_added AFTER INSERT ON rows WHEN new.refs IS NOT NULL
    BEGIN INSERT INTO row_refs SELECT DISTINCT value, new.key FROM json_each(new.refs); END`,
  `CREATE TRIGGER row_refs_changed AFTER UPDATE OF refs ON rows WHEN new.refs IS NOT old.refs BEGIN
    DELETE FROM row_refs WHERE target IN (SELECT value FROM json_each(old.refs)) AND key = old.key;
    INSERT INTO row_refs SELECT DISTINCT value, new.key FROM json_each(new.refs); END`,
  `CREATE TRIGGER row_refs_removed AFTER DELETE ON rows WHEN old.refs IS NOT NULL
    BEGIN DELETE FROM row_refs WHERE target IN (SELECT value FROM json_each(old.refs)) AND key = old.key; END`,
  // Triggers keep `files` in step with `rows.files`. `used_at` is a commit's number, and is set only for a cached file.
  `ALTER TABLE rows ADD COLUMN files TEXT`,
  `CREATE TABLE files (key TEXT, id TEXT, size INTEGER, used_at INTEGER, PRIMARY KEY (key, id)) WITHOUT ROWID`,
  `CREATE INDEX files_by_id ON files (id)`,
  `CREATE TRIGGER files_added AFTER INSERT ON rows WHEN new.files IS NOT NULL BEGIN ${ADD_FILES}; END`,
  `CREATE TRIGGER files_changed AFTER UPDATE OF files ON rows WHEN new.files IS NOT old.files
    BEGIN DELETE FROM files WHERE key = old.key; ${ADD_FILES}; END`,
  `CREATE TRIGGER files_removed AFTER DELETE ON rows WHEN old.files IS NOT NULL
    BEGIN DELETE FROM files WHERE key = old.key; END`,

  // The stamps of rows that the server has sent again unchanged. See `stamps-table.ts`.
  `CREATE TABLE row_stamps (seq INTEGER PRIMARY KEY, stamp INTEGER NOT NULL)`,
  `CREATE TRIGGER row_stamps_removed AFTER DELETE ON rows BEGIN DELETE FROM row_stamps WHERE seq = old.seq; END`,

  // With the stamp in this index, a pull can read only the creates that were sent since its last page.
  `DROP INDEX outbox_frozen`,
  `CREATE INDEX outbox_frozen ON outbox (kind, stamp) WHERE stamp IS NOT NULL`,
]

/**
 * A tab that runs the release of format 1 checks the format only when it opens. It would go on sending, and would for
 * example ignore a delete's `holdMs`. But it does check the fence's `versions` with every commit. So the real data
 * versions move to `dataVersions`, and `versions` gets a value that stops such a tab with `storage-newer`, for every
 * collection that it may have. The count of logouts stays, since a change there would tell the tab that its user has
 * signed out.
 */
function fenceOffFormat1(collections: string[]): Sql {
  return sql`INSERT OR REPLACE INTO settings
    WITH fence (old) AS (SELECT ifnull((SELECT value FROM settings WHERE name = 'fence'), '{}')),
      known (collection) AS (SELECT value FROM json_each(${JSON.stringify(collections)})
        UNION SELECT collection FROM rows UNION SELECT name ->> 0 FROM sync_state)
    SELECT 'fence', json_set(old,
      '$.dataVersions', json(ifnull(old -> '$.versions', '{}')),
      '$.versions', json((SELECT json_group_object(collection, ${UNREACHABLE_VERSION}) FROM known)))
    FROM fence`
}
