import type { Key } from '../model/index.js'
import { OPERATIONS_OF_ROW, operationsOfRowOutside, UNSAVED } from './outbox-table.js'
import type { StoredOperation, StoredRow } from './records.js'
import type { ReadRecord } from './rows-table.js'
import { type Sql, sql } from './sql.js'

/** Fewer operations than this are as quickly read again. */
const MIN_OPERATIONS = 4
const MAX_ROWS = 16

/** Consecutive operations of a row, as they are stored for as long as the row has this revision. */
interface Run {
  revision: number
  operations: StoredOperation[]
}

/** How to read rows with their operations. */
export interface OperationSource {
  /** SQL for those operations of a row that have to be read. */
  unknown: Sql
  /** The row with all its operations. */
  complete(record: ReadRecord): StoredRow
}

const ALL_FROM_THE_DATABASE: OperationSource = { unknown: OPERATIONS_OF_ROW, complete: ({ row }) => row }

/**
 * A row is read with all its operations, so each write to a row with hundreds would read them all. This remembers the
 * ones that this tab's last commit of such a row has left as they were. They are used only if the read finds the row at
 * that commit's revision.
 */
export class LongQueues {
  readonly #runs = new Map<Key, Run>()

  /** Call this for each row that the commit with the number `revision` has written or removed. */
  note(key: Key, before: StoredRow | undefined, after: StoredRow | undefined, revision: number): void {
    this.#runs.delete(key)
    if (!before || !after || after.operations.length < MIN_OPERATIONS) return
    const operations = longestUntouchedRun(before.operations, after.operations)
    if (operations.length > 0) this.#runs.set(key, { revision, operations })
    if (this.#runs.size > MAX_ROWS) this.#runs.delete(this.#runs.keys().next().value as Key)
  }

  /** What is known now, for one read. */
  source(): OperationSource {
    if (this.#runs.size === 0) return ALL_FROM_THE_DATABASE
    const runs = new Map([...this.#runs].map(([key, { revision, operations }]) => [`${key} ${revision}`, operations]))
    const ranges = [...runs].map(([name, operations]) => [name, [operations[0]?.seq, operations.at(-1)?.seq]])
    const json = JSON.stringify(Object.fromEntries(ranges))
    // For any other row, both ends lie beyond its operations.
    const end = (index: number): Sql =>
      sql`ifnull(${json} ->> ('$."' || rows.key || ' ' || rows.revision || ${`"[${index}]`}), ${UNSAVED})`
    return {
      unknown: operationsOfRowOutside(end(0), end(1)),
      complete({ row, revision }) {
        const known = runs.get(`${row.key} ${revision}`)
        if (!known) return row
        const earlier = row.operations.filter(({ seq }) => seq < (known[0] as StoredOperation).seq)
        return { ...row, operations: earlier.concat(known, row.operations.slice(earlier.length)) }
      },
    }
  }
}

function longestUntouchedRun(before: StoredOperation[], after: StoredOperation[]): StoredOperation[] {
  let [start, bestStart, bestEnd, place] = [0, 0, 0, 0]
  let untouchedPrevious: StoredOperation | undefined
  for (let index = 0; index < after.length; index++) {
    const operation = after[index] as StoredOperation
    while (place < before.length && (before[place] as StoredOperation).seq < operation.seq) place++
    const isUntouched = before[place] === operation
    // The database clears `blockedBy` when the blocker ends. For a blocker on another row, this row's revision stays.
    const { blockedBy } = operation.progress
    if (!isUntouched || (blockedBy !== undefined && blockedBy !== untouchedPrevious?.seq)) start = index + 1
    else if (index + 1 - start > bestEnd - bestStart) [bestStart, bestEnd] = [start, index + 1]
    untouchedPrevious = isUntouched ? operation : undefined
  }
  return after.slice(bestStart, bestEnd)
}
