import { CLOCK } from './commits-table.js'
import { raw, type Sql, sql } from './sql.js'

/*
 * A pull mostly brings rows that have not changed, and all that is new about those is their stamp. Writing that into
 * `rows` would rewrite every page of the table, so it goes into the narrow table `row_stamps`. An entry there counts
 * until a later commit writes the row itself.
 */

const LATER_STAMP = raw(
  '(SELECT later.stamp FROM row_stamps AS later WHERE later.seq = rows.seq AND later.stamp >= rows.revision)',
)

/** SQL for a row's stamp. Use it in place of the column. */
export const STAMP = sql`ifnull(${LATER_STAMP}, rows.stamp)`

/** SQL for the number of the last commit that has changed a row, its operations or its stamp. */
export const LAST_CHANGE = sql`ifnull(${LATER_STAMP}, rows.revision)`

/** Gives the rows with these values of `seq` the stamp of the current commit. */
export function restamp(seqs: number[]): Sql {
  return sql`INSERT OR REPLACE INTO row_stamps SELECT value, ${CLOCK} FROM json_each(${JSON.stringify(seqs)})`
}
