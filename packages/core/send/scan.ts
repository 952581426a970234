import {
  all,
  type Candidate,
  type Draft,
  FIRST_OF_EACH_ROUTE,
  inState,
  LEAST_TRIED_FIRST,
  NEWEST_UNTRIED,
  notBehindDelete,
  onRoutes,
  type Sql,
  selectFirstDeletes,
  sql,
  URGENT,
} from '../storage/index.js'
import { type LeaderContext, peekCandidates } from './leader-context.js'

const MIN_SCAN = 64
/** A smaller claim lets the first requests leave while the next are prepared, and keeps each task short. */
const MAX_SCAN = 200

export interface Scan {
  /** In the order in which they are to go. */
  candidates: Candidate[]
  /** The online-only writes, whose callers are waiting. They are also at the front of `candidates`. */
  urgent: Candidate[]
  /** The scan stopped before the end of the outbox. */
  more: boolean
  /**
   * For each collection, the `seq` of a delete that later creates must wait for, even if they come first in
   * `candidates`.
   */
  firstDeletes: Map<string, number>
  /** How many more operations with files may be claimed. At 0, `candidates` has none. */
  uploadSlots: number
}

/** Finds the operations that may go next, and loads the rows that a claim of `limit` requests is likely to change. */
export async function scan(draft: Draft, leader: LeaderContext, limit: number, slowRoutes: string[]): Promise<Scan> {
  const largestBatch = Math.max(1, ...[...leader.models.values()].map(({ remote }) => remote.batch?.maxSize ?? 1))
  const size = Math.max(Math.min(limit, Math.ceil(MAX_SCAN / largestBatch)) * largestBatch, MIN_SCAN)
  const { uploadSlots = Number.POSITIVE_INFINITY, conditions = [] } =
    (await leader.uploads?.roomForUploads(draft, leader)) ?? {}
  const allowed = [notBehindDelete(slowRoutes), ...conditions]
  const peek = (where: Sql[], order?: Sql): Promise<Candidate[]> =>
    peekCandidates(draft, leader, all([...where, ...allowed]), size, { order })
  const isStrained = slowRoutes.length > 0
  const healthy = isStrained ? [sql`NOT ${onRoutes(slowRoutes)}`] : []

  const [urgent, freed, ready, firsts = [], newest = [], slow = []] = await Promise.all([
    peek([URGENT]),
    peek([inState('blocked'), ...healthy]),
    peek([inState('ready'), ...healthy]),
    // Other routes may hang too, so each gets one request before any gets two.
    isStrained ? peek([FIRST_OF_EACH_ROUTE, ...healthy]) : undefined,
    // Perhaps only some rows hang, and the user is most likely to be waiting for their latest write.
    isStrained ? peek([NEWEST_UNTRIED, onRoutes(slowRoutes)]) : undefined,
    isStrained
      ? peek([sql`blocked_by IS NULL AND state IN ('ready', 'blocked')`, onRoutes(slowRoutes)], LEAST_TRIED_FIRST)
      : undefined,
  ])
  const inOrder = [...freed, ...ready].sort((one, other) => one.seq - other.seq)
  const listed = new Set<number>()
  const candidates = [...urgent, ...firsts, ...inOrder, ...newest, ...slow].filter(
    ({ seq }) => !listed.has(seq) && listed.add(seq),
  )

  const createJumpsQueue = [...urgent, ...firsts].some(({ kind }) => kind === 'create')
  const [deletes = []] = createJumpsQueue ? await draft.peek(selectFirstDeletes(slowRoutes)) : []
  const toSend = candidates.filter(({ blocker }) => blocker === null).slice(0, limit * largestBatch)
  const toBlock = candidates.filter(({ blocker }) => blocker !== null)
  await draft.loadKeys([...toSend, ...toBlock].map(({ key }) => key))
  await draft.loadKeys([...draft.readSet.rows.values()].flatMap((row) => row?.operations[0]?.refs ?? []))
  return {
    candidates,
    urgent,
    uploadSlots,
    more: [freed, ready, slow].some(({ length }) => length === size),
    firstDeletes: new Map(deletes.map(({ collection, seq }) => [String(collection), Number(seq)])),
  }
}
