import type { Key } from './identity.js'
import type { Statement } from './store-port.js'

/** What the client lends to a `Search`. */
export interface SearchContext {
  /**
   * The name of the one table that the extension owns for this collection. Its rowid is the number of a visible row.
   */
  table: string
  /**
   * Returns SQL for the number of the visible row whose key is the SQL expression `key`, or for NULL if there is none.
   */
  rowNumber(key: string): string
  /** Removes case and accents, as `contains` does. */
  foldText(text: string): string
}

/**
 * An extension that gives a collection's queries their `search`, as `fullText()` of `holdfast/search` does. It only
 * builds SQL. The client creates and fills the table, deletes the entries of rows that leave, and drops the table when
 * it is no longer declared. Unstable: its members may change in any release.
 */
export interface Search<Path extends string = string> {
  /** The paths whose values it indexes. */
  readonly paths: readonly Path[]
  /** The table is built again when this or `paths` changes. */
  readonly version: string
  create(context: SearchContext): Statement[]
  /** Adds or replaces entries, in the commit of their rows. `values` has what each of `paths` leads to. */
  write(context: SearchContext, entries: { key: Key; values: unknown[][] }[]): Statement[]
  /**
   * A SELECT of the rows that match what a user typed, as the columns `matched` and `score`. A lower score is better.
   */
  match(context: SearchContext, text: string): Statement
}
