import { HoldfastError, type Search } from 'holdfast'
import { indexedText, typedWords } from './words.js'

/** Raise it with any change to the table or to how text is split, so that stored indexes are built again. */
const VERSION = 'fts5 2'
const MAX_PATHS = 100

/**
 * Lets a collection's queries have a `search` in these fields or paths, such as `fullText(['title', 'notes.*.text'])`.
 * It finds texts and numbers, also inside arrays and objects, and ignores case and accents.
 */
export function fullText<const Path extends string>(paths: readonly Path[]): Search<Path> {
  if (
    !Array.isArray(paths) ||
    paths.length === 0 ||
    paths.length > MAX_PATHS ||
    !paths.every((path) => typeof path === 'string')
  ) {
    throw new HoldfastError('invalid-config', `fullText takes an array of 1 to ${MAX_PATHS} fields or paths.`)
  }
  return {
    paths: [...paths] as Path[],
    version: VERSION,

    create: ({ table }) => [
      // The text is folded and split beforehand, so the simplest tokenizer will do. The table keeps its own copy of the
      // text, because without one FTS5 only marks a deleted row, and its words stay in the file.
      { sql: `CREATE VIRTUAL TABLE ${table} USING fts5(words, tokenize = 'ascii')` },
      { sql: `INSERT INTO ${table} (${table}, rank) VALUES ('secure-delete', 1)` },
    ],

    write({ table, rowNumber, foldText }, entries) {
      const texts = entries.map(({ key, values }) => [key, indexedText(textsIn(values).join(' '), foldText)])
      // FTS5 writes its buffer out whenever a rowid is lower than the one before, so the entries are sorted.
      const sql = `INSERT OR REPLACE INTO ${table} (rowid, words)
        SELECT * FROM (SELECT ${rowNumber('entry.value ->> 0')} AS number, entry.value ->> 1 FROM json_each(?) AS entry ORDER BY 1 LIMIT -1)
        WHERE number IS NOT NULL`
      return [{ sql, params: [JSON.stringify(texts)] }]
    },

    match({ table, foldText }, text) {
      // A token has no quotes, so between quotes it is always text and never syntax.
      const phrases = typedWords(text, foldText).map((tokens) => `"${tokens}"`)
      const last = phrases.pop()
      // An empty phrase matches nothing.
      const query = last === undefined ? '""' : [...new Set(phrases), `${last}*`].join(' AND ')
      return {
        sql: `SELECT rowid AS matched, bm25(${table}) AS score FROM ${table} WHERE ${table} MATCH ?`,
        params: [query],
      }
    },
  }
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : []
}
