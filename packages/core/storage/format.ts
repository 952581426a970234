import { type Connection, HoldfastError } from '../model/index.js'
import { assertion } from './commits-table.js'
import { CREATE_COMMITS, FORMAT_1 } from './format-1.js'
import { format2 } from './format-2.js'
import { raw, type Sql, sql } from './sql.js'

/** Step n takes a database from format n to n + 1. A released step never changes: add another. */
const STEPS: ((collections: string[]) => Sql[])[] = [() => FORMAT_1.map(raw), format2]

/** Brings the database to the current format, in one commit. `collections` are the names that the app declares. */
export async function upgradeFormat(connection: Connection, collections: string[]): Promise<void> {
  for (let refusedAt: number | undefined; ; ) {
    const [rows] = await connection.read([raw('PRAGMA user_version')])
    const format = Number(rows?.[0]?.user_version)
    if (format === STEPS.length) return
    if (format > STEPS.length) {
      throw new HoldfastError('storage-newer', 'A newer release of holdfast wrote this database. Update the app.')
    }
    if (format === refusedAt) {
      const message = `The database could not be upgraded from format ${format}. Export it, and then erase it.`
      throw new HoldfastError('storage-corrupt', message)
    }
    // Another tab may be doing the same. The commits table comes first, since it carries the guard.
    const result = await connection.commit([
      raw(CREATE_COMMITS),
      assertion(sql`(SELECT user_version FROM pragma_user_version) = ${format}`),
      ...STEPS.slice(format).flatMap((step) => step(collections)),
      raw(`PRAGMA user_version = ${STEPS.length}`),
    ])
    if (result !== 'refused') return
    refusedAt = format
  }
}
