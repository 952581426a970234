// Format 1 is released, so nothing in this file may change, and it uses nothing from the table modules. To change a
// table, add a step in `format.ts`.

/** Created ahead of every step, because the guard of an upgrade's commit needs this table. */
export const CREATE_COMMITS = `CREATE TABLE IF NOT EXISTS commits (
  number INTEGER PRIMARY KEY,
  writer TEXT NOT NULL,
  serial INTEGER,
  notice TEXT
)`

/** Makes format 1 from an empty database. */
export const FORMAT_1 = [
  CREATE_COMMITS,

  // Each index that a create enters costs its commit one more page, so most indexes on `rows` are partial.
  `CREATE TABLE rows (
    seq INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    collection TEXT NOT NULL,
    revision INTEGER NOT NULL,
    id,
    status TEXT,
    operation_id TEXT,
    stamp INTEGER NOT NULL,
    created_stamp INTEGER,
    deleted_at INTEGER,
    stale INTEGER,
    withheld INTEGER,
    alias_of TEXT,
    data TEXT,
    copy TEXT
  )`,
  `CREATE INDEX rows_in_order ON rows (collection)`,
  `CREATE UNIQUE INDEX rows_by_id ON rows (collection, CAST(id AS TEXT)) WHERE id IS NOT NULL`,
  `CREATE INDEX rows_created_here ON rows (collection, created_stamp) WHERE created_stamp IS NOT NULL`,
  `CREATE INDEX rows_deleted ON rows (deleted_at) WHERE deleted_at IS NOT NULL`,
  `CREATE INDEX rows_stale ON rows (collection, stale) WHERE stale IS NOT NULL`,
  `CREATE INDEX rows_withheld ON rows (withheld) WHERE withheld IS NOT NULL`,

  // When an operation is deleted, the foreign key on `blocked_by` frees the operations that waited for it.
  `CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    key TEXT NOT NULL,
    collection TEXT NOT NULL,
    kind TEXT NOT NULL,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    blocked_by INTEGER REFERENCES outbox ON DELETE SET NULL,
    next_attempt_at INTEGER,
    attended_until INTEGER,
    stamp INTEGER,
    lane TEXT,
    refs TEXT,
    change TEXT NOT NULL,
    progress TEXT NOT NULL
  )`,
  `CREATE INDEX outbox_by_key ON outbox (key)`,
  `CREATE INDEX outbox_by_state ON outbox (blocked_by, state)`,
  `CREATE INDEX outbox_by_lane ON outbox (lane) WHERE lane IS NOT NULL`,
  `CREATE INDEX outbox_by_time ON outbox (next_attempt_at) WHERE next_attempt_at IS NOT NULL`,
  `CREATE INDEX outbox_attended ON outbox (attended_until) WHERE attended_until IS NOT NULL`,
  `CREATE INDEX outbox_creates ON outbox (collection) WHERE kind = 'create'`,
  `CREATE INDEX outbox_frozen ON outbox (kind) WHERE stamp IS NOT NULL`,

  // Triggers keep this table in step with `outbox.refs`.
  `CREATE TABLE outbox_refs (seq INTEGER REFERENCES outbox ON DELETE CASCADE, key TEXT, PRIMARY KEY (seq, key)) WITHOUT ROWID`,
  `CREATE INDEX outbox_refs_by_key ON outbox_refs (key, seq)`,
  `CREATE TRIGGER outbox_refs_added AFTER INSERT ON outbox WHEN new.refs IS NOT NULL BEGIN INSERT INTO outbox_refs SELECT DISTINCT new.seq, value FROM json_each(new.refs); END`,
  `CREATE TRIGGER outbox_refs_changed AFTER UPDATE OF refs ON outbox WHEN new.refs IS NOT old.refs
    BEGIN DELETE FROM outbox_refs WHERE seq = new.seq; INSERT INTO outbox_refs SELECT DISTINCT new.seq, value FROM json_each(new.refs); END`,

  // The status is read after every commit, so triggers keep counts that cost no more as the outbox grows.
  `CREATE TABLE outbox_counts (state TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID`,
  `CREATE TRIGGER outbox_added AFTER INSERT ON outbox BEGIN INSERT INTO outbox_counts VALUES (new.state, 1) ON CONFLICT (state) DO UPDATE SET count = count + 1; END`,
  `CREATE TRIGGER outbox_removed AFTER DELETE ON outbox BEGIN INSERT INTO outbox_counts VALUES (old.state, -1) ON CONFLICT (state) DO UPDATE SET count = count + -1; END`,
  `CREATE TRIGGER outbox_moved AFTER UPDATE OF state ON outbox WHEN new.state != old.state
    BEGIN INSERT INTO outbox_counts VALUES (old.state, -1) ON CONFLICT (state) DO UPDATE SET count = count + -1; INSERT INTO outbox_counts VALUES (new.state, 1) ON CONFLICT (state) DO UPDATE SET count = count + 1; END`,

  // These three hold small JSON values by name.
  `CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID`,
  `CREATE TABLE sync_state (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID`,
  `CREATE TABLE lists (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID`,

  // `rank` is the row's first sort value at the time when its page was loaded.
  `CREATE TABLE list_members (
    list TEXT NOT NULL,
    position INTEGER NOT NULL,
    member TEXT NOT NULL,
    rank,
    PRIMARY KEY (list, position)
  ) WITHOUT ROWID`,
  `CREATE UNIQUE INDEX list_members_by_key ON list_members (member, list)`,
]
