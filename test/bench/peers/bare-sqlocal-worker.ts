import sqlite3InitModule from '@sqlite.org/sqlite-wasm'
import { type DriverConfig, SQLiteMemoryDriver, SQLocalProcessor } from 'sqlocal'

/** The same file system and durability as holdfast's store, without its guards and locks. */
class PoolDriver extends SQLiteMemoryDriver {
  override async init({ databasePath }: DriverConfig): Promise<void> {
    this.sqlite3 = await sqlite3InitModule()
    const pool = await this.sqlite3.installOpfsSAHPoolVfs({ directory: databasePath, initialCapacity: 3 })
    this.db = new pool.OpfsSAHPoolDb('/data.sqlite')
    this.db.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL')
  }
}

const processor = new SQLocalProcessor(new PoolDriver())

self.onmessage = (event) => void processor.postMessage(event)
processor.onmessage = (message, transfer) => self.postMessage(message, { transfer })
