import type { TestRow } from '../test-rows/test-row.js'

/** A server that passes a check half of the time passes this many tries once in about 1,000 runs. */
const TRIES = 10

/**
 * Repeats a check until it fails, because a server may keep a promise only sometimes, as when each of its workers has
 * its own store of keys. `last` is the result of the last try. `note` is for the end of the finding's sentence, and is
 * empty if the first try has failed.
 */
export async function tryRepeatedly<Result>(
  row: TestRow,
  check: () => Promise<Result>,
  hasPassed: (result: Result) => boolean,
): Promise<{ last: Result; note: string }> {
  for (let count = 1; ; count++) {
    // With the same number of requests in each try, a round-robin balancer could send every write to the same worker.
    if (count % 2 === 0) await row.read()
    const last = await check()
    if (!hasPassed(last)) {
      return { last, note: count === 1 ? '' : ` That was try ${count} of ${TRIES}, so the server is not consistent.` }
    }
    if (count === TRIES) return { last, note: ` That held in all ${TRIES} tries.` }
  }
}
