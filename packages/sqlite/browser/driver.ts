import type { Database } from '@sqlite.org/sqlite-wasm'
import type { Statement } from 'holdfast'
import type { DriverConfig, DriverStatement, RawResultData } from 'sqlocal'
import { CHECKPOINT, type Engine, runBatch, SETTINGS } from '../batch.js'
import { faultOf, type StorageFault } from '../fault.js'
import { type Claim, claimPool, DATABASE_FILE, isOutOfSpace, makeDurable } from './pool.js'
import { SQLiteMemoryDriver } from './sqlocal.js'
import { rebuildStaleIndexes } from './stale-indexes.js'
import { loadSqlite, wasmEngine } from './wasm.js'

/**
 * SQLocal's driver for a database in the OPFS folder that `databasePath` names, or in memory if that is ':memory:'.
 * It throws plain data, because an error loses its fields on the way out of the worker.
 */
export class Driver extends SQLiteMemoryDriver {
  override storageType: 'memory' | 'opfs' = 'memory'
  // Loading starts with the worker, so that a tab can take the lead later, when the network may be gone.
  readonly #loading = loadSqlite((error) => {
    if (isOutOfSpace(error)) this.#outOfSpace = true
  })
  #claim: Claim | undefined
  #engine: (Engine & { close(): void }) | undefined
  #failure: StorageFault | undefined
  #outOfSpace = false
  #areIndexesChecked = false

  /** Never rejects, since SQLocal would then carry on in memory. Every later call gets the failure instead. */
  override async init({ databasePath = '' }: DriverConfig): Promise<void> {
    this.#failure = undefined
    this.#areIndexesChecked = databasePath === ':memory:'
    try {
      if (databasePath !== ':memory:') this.#claim = await claimPool(this.#loading, databasePath)
      const sqlite3 = await this.#loading
      const db: Database = this.#claim ? new this.#claim.pool.OpfsSAHPoolDb(DATABASE_FILE) : new sqlite3.oo1.DB()
      this.sqlite3 = sqlite3
      this.db = db
      this.storageType = this.#claim ? 'opfs' : 'memory'
      this.#engine = wasmEngine(sqlite3, db)
      if (this.#claim) makeDurable(this.#engine)
      db.exec(SETTINGS)
    } catch (error) {
      this.#failure = this.#faultOf(error)
    }
  }

  override async execBatch(statements: DriverStatement[]): Promise<RawResultData[]> {
    if (!this.#areIndexesChecked) this.#checkIndexes()
    // Nobody else has the file, so a read loses nothing by running the way a commit does.
    const result = this.#use((engine) => runBatch(engine, { mode: 'commit', statements: statements as Statement[] }))
    if (result === 'refused') throw result
    return result.map((rows) => ({ columns: [], rows }))
  }

  override async getDatabaseSizeBytes(): Promise<number> {
    const sql = 'SELECT page_count * page_size AS size FROM pragma_page_count, pragma_page_size'
    return this.#use((engine) => Number(engine.query(sql, [])[0]?.size))
  }

  override async export(): Promise<{ name: string; data: ArrayBuffer }> {
    try {
      // SQLocal transfers `data`, which only a buffer allows.
      return { name: DATABASE_FILE, data: new Uint8Array(await this.#bytes()).buffer }
    } catch (error) {
      throw faultOf(error)
    }
  }

  override async destroy(): Promise<void> {
    this.#checkpoint()
    this.#engine?.close()
    this.#claim?.release()
    this.db = this.#engine = this.#claim = undefined
  }

  /** This waits for the first batch, because opening has a time limit that rebuilding a large index could exceed. */
  #checkIndexes(): void {
    this.#areIndexesChecked = true
    try {
      this.#use((engine) => rebuildStaleIndexes(engine, this.sqlite3?.version.libVersionNumber ?? 0))
    } catch {
      // A full disk must not stop the user from reading. The next opening tries again.
    }
  }

  /** The pool copies a file whatever state it is in. Only SQLite sees the commits that a full disk keeps in the log. */
  async #bytes(): Promise<ArrayBuffer | Uint8Array> {
    const fault = this.#checkpoint()
    if (this.#claim && fault?.code !== 'storage-full') return this.#claim.pool.exportFile(DATABASE_FILE)
    return (await super.export()).data
  }

  /** On a full or damaged disk this fails, the log stays as it is, and the next opening recovers it. */
  #checkpoint(): StorageFault | undefined {
    this.#outOfSpace = false
    try {
      // With writable_schema, SQLite goes ahead even if it cannot make sense of the schema.
      this.db?.exec(`PRAGMA writable_schema = ON; ${CHECKPOINT}`)
      return undefined
    } catch (error) {
      return this.#faultOf(error)
    } finally {
      this.db?.exec('PRAGMA writable_schema = RESET')
    }
  }

  #use<T>(task: (engine: Engine) => T): T {
    if (this.#failure || !this.#engine) throw this.#failure ?? faultOf('it is not open')
    this.#outOfSpace = false
    try {
      return task(this.#engine)
    } catch (error) {
      throw this.#faultOf(error)
    }
  }

  #faultOf(error: unknown): StorageFault {
    return this.#outOfSpace ? { code: 'storage-full', detail: "this site's quota is used up" } : faultOf(error)
  }
}
