import { LRUCache } from 'lru-cache'

const MAX_STATEMENTS = 256

/** A cache of prepared statements by their SQL text. It keeps the most recently used ones. */
export function statementCache<Prepared extends object>(
  prepare: (sql: string) => Prepared,
  finalize?: (statement: Prepared) => void,
): { get(sql: string): Prepared; clear(): void } {
  const cache = new LRUCache<string, Prepared>({ max: MAX_STATEMENTS, dispose: finalize })
  return {
    get(sql) {
      // Some pragmas take effect when they are prepared, not when they run, so a pragma is prepared every time.
      // `freelist_count` is cached, because it only reads and it runs after every commit.
      const cached = /^\s*pragma\b(?! freelist_count$)/i.test(sql) ? undefined : cache.get(sql)
      if (cached) return cached
      const statement = prepare(sql)
      cache.set(sql, statement)
      return statement
    },
    clear: () => cache.clear(),
  }
}
