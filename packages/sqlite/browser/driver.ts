import type { Sqlite3Static } from '@sqlite.org/sqlite-wasm'
import type { Statement } from 'holdfast'
import type { DriverConfig, DriverStatement, RawResultData } from 'sqlocal'
import { CHECKPOINT, CONNECTION_PRAGMAS, runBatch } from '../batch.js'
import type { SqlExecutor } from '../executor.js'
import { faultOf, type StorageFault } from '../fault.js'
import { loadSqlite, wasmExecutor } from '../wasm.js'
import type { Engine, EngineFile } from './engine.js'
import { DATABASE_FILE, isOutOfSpace, makeDurable, type OpenPool, openPool } from './pool.js'
import { SQLiteMemoryDriver } from './sqlocal.js'
import { rebuildStaleIndexes } from './stale-indexes.js'

/**
 * The SQLocal driver, which runs in the worker. It opens the database in the OPFS folder at `databasePath`, or in
 * memory if that is ':memory:'.
 *
 * It throws `StorageFault` objects, because an `Error` loses its custom fields when it is posted to the page.
 */
export class Driver extends SQLiteMemoryDriver {
  override storageType: 'memory' | 'opfs' = 'memory'
  readonly #engine: Engine
  readonly #loading: Promise<Sqlite3Static>
  #file: EngineFile | undefined
  #openPool: OpenPool | undefined
  #executor: (SqlExecutor & { close(): void }) | undefined
  #failure: StorageFault | undefined
  #outOfSpace = false
  #areIndexesChecked = false

  constructor(engine: Engine) {
    super()
    this.#engine = engine
    // Load SQLite as soon as the worker starts. When this tab later becomes the leader, it may be offline.
    this.#loading = loadSqlite(engine.initialise, (error) => {
      if (isOutOfSpace(error)) this.#outOfSpace = true
    })
  }

  /**
   * Runs `task` with SQLite itself, for work on other files than the open database. It rejects with a `StorageFault`.
   */
  async withSqlite(task: (loading: Promise<Sqlite3Static>) => Promise<void>): Promise<void> {
    await task(this.#loading).catch((error: unknown) => Promise.reject(this.#faultOf(error)))
  }

  /**
   * Never rejects, because SQLocal would then fall back to a database in memory. A failure is stored in `#failure`, and
   * later calls throw it.
   */
  override async init({ databasePath = '', key }: DriverConfig & { key?: string }): Promise<void> {
    this.#failure = undefined
    this.#areIndexesChecked = databasePath === ':memory:'
    try {
      if (databasePath !== ':memory:') this.#openPool = await openPool(this.#loading, databasePath)
      const sqlite3 = await this.#loading
      this.#file = this.#openPool && (await this.#engine.open(sqlite3, this.#openPool.pool, databasePath, key))
      const db = this.#file?.database ?? new sqlite3.oo1.DB()
      this.sqlite3 = sqlite3
      this.db = db
      this.storageType = this.#openPool ? 'opfs' : 'memory'
      this.#executor = wasmExecutor(sqlite3, db)
      if (this.#openPool) makeDurable(this.#executor)
      db.exec(CONNECTION_PRAGMAS)
    } catch (error) {
      this.#failure = this.#faultOf(error)
    }
  }

  override async execBatch(statements: DriverStatement[]): Promise<RawResultData[]> {
    if (!this.#areIndexesChecked) this.#checkIndexes()
    // Reads also run in 'commit' mode. Its write lock blocks nobody, because only this worker has the file open.
    const result = this.#withExecutor((executor) => {
      const before = this.db?.changes(true)
      const rows = runBatch(executor, { mode: 'commit', statements: statements as Statement[] })
      if (this.#file?.afterCommit && this.db?.changes(true) !== before) this.#file.afterCommit(executor)
      return rows
    })
    if (result === 'refused') throw result
    return result.map((rows) => ({ columns: [], rows }))
  }

  override async getDatabaseSizeBytes(): Promise<number> {
    const sql = 'SELECT page_count * page_size AS size FROM pragma_page_count, pragma_page_size'
    return this.#withExecutor((executor) => Number(executor.query(sql, [])[0]?.size))
  }

  override async export(): Promise<{ name: string; data: ArrayBuffer }> {
    try {
      // SQLocal posts `data` as a transferable object, so it must be an ArrayBuffer and not a typed array.
      return { name: DATABASE_FILE, data: new Uint8Array(await this.#exportBytes()).buffer }
    } catch (error) {
      throw faultOf(error)
    }
  }

  override async destroy(): Promise<void> {
    this.#checkpoint()
    this.#executor?.close()
    this.#file?.release?.()
    this.#openPool?.release()
    this.db = this.#file = this.#executor = this.#openPool = undefined
  }

  /**
   * Runs before the first batch, and not in `init`: opening has a timeout, which rebuilding a large index could exceed.
   */
  #checkIndexes(): void {
    this.#areIndexesChecked = true
    try {
      this.#withExecutor((executor) => rebuildStaleIndexes(executor, this.sqlite3?.version.libVersionNumber ?? 0))
    } catch {
      // The user must still be able to read when the disk is full. The rebuild is tried again at the next open.
    }
  }

  /**
   * Prefers the pool's `exportFile`, which copies even a damaged file. But on a full disk the checkpoint fails, and
   * some commits are only in the write-ahead log. Then SQLite's own export is used, because it includes them.
   */
  async #exportBytes(): Promise<ArrayBuffer | Uint8Array> {
    const fault = this.#checkpoint()
    if (this.#openPool && !this.#engine.encrypts && fault?.code !== 'storage-full')
      return this.#openPool.pool.exportFile(DATABASE_FILE)
    return (await super.export()).data
  }

  /**
   * Copies the write-ahead log into the database file. If the disk is full or damaged, it returns the fault. The log is
   * then unchanged, and SQLite recovers it at the next open.
   */
  #checkpoint(): StorageFault | undefined {
    this.#outOfSpace = false
    try {
      // With `writable_schema`, SQLite runs the checkpoint even if it cannot parse the schema.
      this.db?.exec(`PRAGMA writable_schema = ON; ${CHECKPOINT}`)
      return undefined
    } catch (error) {
      return this.#faultOf(error)
    } finally {
      this.db?.exec('PRAGMA writable_schema = RESET')
    }
  }

  #withExecutor<T>(task: (executor: SqlExecutor) => T): T {
    if (this.#failure || !this.#executor) throw this.#failure ?? faultOf('it is not open')
    this.#outOfSpace = false
    try {
      return task(this.#executor)
    } catch (error) {
      throw this.#faultOf(error)
    }
  }

  #faultOf(error: unknown): StorageFault {
    return this.#outOfSpace ? { code: 'storage-full', detail: "this site's quota is used up" } : faultOf(error)
  }
}
