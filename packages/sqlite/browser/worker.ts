import { DATABASE_FILE } from './pool.js'
import { serve } from './serve.js'
import sqlite3InitModule from './sqlite-wasm/index.js'

serve({
  initialise: sqlite3InitModule,
  open: async (_, pool) => ({ database: new pool.OpfsSAHPoolDb(DATABASE_FILE) }),
  encrypts: false,
})
