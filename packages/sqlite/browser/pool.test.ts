import { expect, it } from 'vitest'
import { libsqlExecutor, loadLibsql } from '../node/libsql.js'
import { makeDurable } from './pool.js'

it('refuses a database that ignores the request for a write-ahead log', async () => {
  const open = await loadLibsql()
  expect(() => makeDurable(libsqlExecutor(open(':memory:')))).toThrow('would not survive a crash')
})
