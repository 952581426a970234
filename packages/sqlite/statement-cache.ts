import { LRUCache } from 'lru-cache'

const MAX_STATEMENTS = 256

/** Gives the prepared form of each SQL text, and keeps the most recently used ones. */
export function statementCache<Prepared extends object>(
  prepare: (sql: string) => Prepared,
  finalize?: (statement: Prepared) => void,
): { get(sql: string): Prepared; clear(): void } {
  const cache = new LRUCache<string, Prepared>({ max: MAX_STATEMENTS, dispose: finalize })
  return {
    get(sql) {
      // Some pragmas do their work while they are prepared, so none is reused.
      const cached = /^\s*pragma\b/i.test(sql) ? undefined : cache.get(sql)
      if (cached) return cached
      const statement = prepare(sql)
      cache.set(sql, statement)
      return statement
    },
    clear: () => cache.clear(),
  }
}
