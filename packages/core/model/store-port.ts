/** A parameter, or a column of a result. */
export type SqlValue = string | number | null

/** One row of a result, by column name. */
export type SqlRow = Record<string, SqlValue>

/** One SQLite statement, with positional parameters. A whole number must be bound as one that compares as INTEGER. */
export interface Statement {
  sql: string
  params?: SqlValue[]
}

/** Keeps one SQLite database for each account. Every failure is a `HoldfastError` with a `storage-` code. */
export interface Store {
  /** All that it keeps is encrypted. The client then refuses a plugin or a scheduler that `writesToDisk`. */
  readonly isEncrypted?: boolean
  /**
   * Creates the database if there is none. Resolves once it is known whether this connection leads. `signal` aborts if
   * the client is closed meanwhile, which matters to a store that waits for the user.
   *
   * A store that is slow to open may call `onSnapshotFiles` before it resolves, with a place for the `snapshot`
   * plugin's file. That place is erased and encrypted as the database is, and an id in it may be written again once it
   * is removed.
   */
  open(
    account: string,
    options?: { signal?: AbortSignal; onSnapshotFiles?(files: FileStore): void },
  ): Promise<Connection>
  /** Removes the account's files. Connections that are still open reject with `closed`, and recreate nothing. */
  erase(account: string): Promise<void>
}

/** One tab's or process's access to a database. Calls run in the order made, and no transaction outlives a call. */
export interface Connection {
  /** Runs the statements on one snapshot, and returns the rows of each. */
  read(statements: Statement[]): Promise<SqlRow[][]>
  /**
   * Runs the statements in one transaction with foreign keys on, and resolves to their rows once it is on disk.
   * If one violates a constraint, nothing is applied and the result is `refused`. A store that loses track of a
   * batch, as when the leader changes, may run it again: every batch refuses to be applied twice.
   */
  commit(statements: Statement[]): Promise<SqlRow[][] | 'refused'>
  /** Calls `listener` soon after another connection has committed, or may have. Needless calls are allowed. */
  watch(listener: () => void): void
  /**
   * Runs `task` each time this connection becomes the one leader of its database: synchronously, if it leads now.
   * `stop` asks the task to finish. The store waits for that when it can, but a frozen page cannot wait.
   */
  lead(task: (stop: AbortSignal) => Promise<void>): void
  /**
   * Calls `listener` with true when a call of this connection has waited about 3 seconds for another tab that holds the
   * database and does not answer, and with false when calls move again. A leader that is slow but alive does not count.
   * The first call after `open` is covered too. A store whose calls never wait for another tab leaves this out.
   */
  watchBlocked?(listener: (isBlocked: boolean) => void): void
  /**
   * Tells the store whether the leader's task has work: requests under way, or an outbox to work through.
   * A hidden tab may be suspended with no warning, so it gives up its leadership and the database soon after it stops
   * being busy and its last call has ended. It asks to lead again at its next `read`, `commit` or `setBusy(true)`. If
   * another tab leads by then, it stays a follower. A store that is never suspended leaves this out.
   */
  setBusy?(isBusy: boolean): void
  /**
   * Runs `task` under a named lock that all connections to this database share. The lock is freed if its holder dies.
   */
  lock<T>(name: string, task: () => Promise<T>): Promise<T>
  /** Holds the account's files beside its database. Without it, no collection can declare `files`. */
  readonly files?: FileStore
  /** Overwrites the old copies of deleted content that the store still has, as in its log. Never rejects. */
  purge?(): Promise<void>
  /** How many more bytes the platform lets this app store, if it says. Never rejects. */
  freeBytes?(): Promise<number | undefined>
  /** Asks the platform not to evict the database, and tells whether it agreed. Never rejects. */
  persist(): Promise<boolean>
  /** Stops the leader's task, waits for it and for the calls in flight, and gives up the file. */
  close(): Promise<void>
}

/**
 * Holds files that never change, for all connections of one account. `Store.erase` removes them with the database. An
 * id has only letters, digits and hyphens, and is written at most once.
 */
export interface FileStore {
  /**
   * Resolves to the number of bytes once they are all on disk. If it rejects, nothing is left. Content that cannot be
   * read is 'invalid-data'.
   */
  write(id: string, content: Blob | ReadableStream<Uint8Array>): Promise<number>
  /** The file, without loading it into memory, or `undefined` if there is none. */
  read(id: string): Promise<Blob | undefined>
  /** Removing a file that does not exist is no error. */
  remove(id: string): Promise<void>
  /** The ids of all files, including any that a crash has left incomplete. */
  list(): Promise<string[]>
}
