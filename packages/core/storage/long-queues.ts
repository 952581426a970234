import type { Key } from '../model/index.js'
import { OPERATIONS_OF_ROW, operationsOfRowWithin, UNSAVED } from './outbox-table.js'
import type { StoredOperation, StoredRow } from './records.js'
import type { ReadRecord } from './rows-table.js'
import { type Sql, sql } from './sql.js'

/** A row with fewer operations than this is not remembered, because reading them again is just as quick. */
const MIN_OPERATIONS = 4
/** How many rows are remembered. */
const MAX_ROWS = 16

/** Some operations of a row, as they are stored for as long as the row has this revision. */
interface Known {
  revision: number
  operations: StoredOperation[]
  /** The ranges of `seq` in which the row has other operations, which must be read. Both ends are excluded. */
  gaps: [after: number, before: number][]
}

/** How to read rows with their operations. */
interface OperationSource {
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
  readonly #rows = new Map<Key, Known>()

  /** Call this for each row that the commit with the number `revision` has written or removed. */
  note(key: Key, before: StoredRow, after: StoredRow | undefined, revision: number): void {
    this.#rows.delete(key)
    if (!after || after.operations.length < MIN_OPERATIONS) return
    this.#rows.set(key, { revision, ...untouched(before.operations, after.operations) })
    if (this.#rows.size > MAX_ROWS) this.#rows.delete(this.#rows.keys().next().value as Key)
  }

  /** What is known now, for one read. */
  source(): OperationSource {
    if (this.#rows.size === 0) return ALL_FROM_THE_DATABASE
    const rows = new Map([...this.#rows].map(([key, known]) => [`${key} ${known.revision}`, known]))
    const gaps = JSON.stringify(Object.fromEntries([...rows].map(([name, { gaps }]) => [name, gaps])))
    return {
      // A row that is not remembered gets one gap that covers every `seq`, so all its operations are read.
      unknown: operationsOfRowWithin(
        sql`ifnull(${gaps} -> ('$."' || rows.key || ' ' || rows.revision || '"'), ${`[[0,${UNSAVED}]]`})`,
      ),
      complete({ row, revision }) {
        const known = rows.get(`${row.key} ${revision}`)?.operations
        return known ? { ...row, operations: merged(known, row.operations) } : row
      },
    }
  }
}

function untouched(before: StoredOperation[], after: StoredOperation[]): Omit<Known, 'revision'> {
  const known: Omit<Known, 'revision'> = { operations: [], gaps: [] }
  let [place, lastKnownSeq, isInGap] = [0, 0, false]
  let untouchedPrevious: StoredOperation | undefined
  for (const operation of after) {
    while (place < before.length && (before[place] as StoredOperation).seq < operation.seq) place++
    const isUntouched = before[place] === operation
    // The database clears `blockedBy` when the blocker ends. For a blocker on another row, this row's revision stays.
    const { blockedBy } = operation.progress
    const isKnown = isUntouched && (blockedBy === undefined || blockedBy === untouchedPrevious?.seq)
    if (isKnown) {
      if (isInGap) known.gaps.push([lastKnownSeq, operation.seq])
      lastKnownSeq = operation.seq
      known.operations.push(operation)
    }
    isInGap = !isKnown
    untouchedPrevious = isUntouched ? operation : undefined
  }
  if (isInGap) known.gaps.push([lastKnownSeq, UNSAVED])
  return known
}

/** Both lists are in the order of `seq`, and so is the result. */
function merged(many: StoredOperation[], few: StoredOperation[]): StoredOperation[] {
  const all = many.slice()
  let place = 0
  for (const operation of few) {
    while (place < all.length && (all[place] as StoredOperation).seq < operation.seq) place++
    all.splice(place++, 0, operation)
  }
  return all
}
