import type { SqlExecutor } from './executor.js'

/** Free pages up to this number stay in the file, since the next writes will use them. That is two megabytes. */
const SPARE_PAGES = 512
/** A full VACUUM builds its copy in memory, so it runs only on a database with at most this many pages in use. */
const MAX_REBUILT_PAGES = 16_384
const INCREMENTAL = 2

/** A rebuild that has failed, as on a full disk, is not tried again until the database is opened again. */
const triedToRebuild = new WeakSet<SqlExecutor>()

/** Lets a new file shrink later. It must run before the journal mode is set, and does nothing to an existing file. */
export function allowShrinking(executor: SqlExecutor): void {
  if (numberOf(executor, 'page_count') === 0) executor.exec('PRAGMA auto_vacuum = INCREMENTAL')
}

/**
 * Gives free pages back to the device, and returns whether it has. Call it after every commit, so that its work is
 * never much more than that commit's.
 */
export function shrink(executor: SqlExecutor): boolean {
  const free = numberOf(executor, 'freelist_count')
  if (free <= SPARE_PAGES) return false
  if (numberOf(executor, 'auto_vacuum') === INCREMENTAL) {
    executor.exec('PRAGMA incremental_vacuum')
    return true
  }
  // A file that was made without `allowShrinking` has to be rebuilt once.
  const used = numberOf(executor, 'page_count') - free
  if (used > Math.min(free, MAX_REBUILT_PAGES) || triedToRebuild.has(executor)) return false
  triedToRebuild.add(executor)
  executor.exec('PRAGMA auto_vacuum = INCREMENTAL')
  executor.exec('VACUUM')
  return true
}

function numberOf(executor: SqlExecutor, pragma: string): number {
  return Number(executor.query(`PRAGMA ${pragma}`, [])[0]?.[pragma])
}
