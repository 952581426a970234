import type { AttemptError } from 'holdfast/machines'
import { defer, distinctUntilChanged, filter, map, type Observable } from 'rxjs'
import { HoldfastError, type Key } from '../model/index.js'
import { Decoder, live } from '../query/index.js'
import { listedOperationOf, type Operation, operationOf, type Problem, problemOf } from '../replica/index.js'
import { type OutboxFilter, selectOperations, selectProblems, touches } from '../storage/index.js'
import type { OpenClient } from './open-client.js'
import { obstacleIn, SELECT_OBSTACLES } from './waiting.js'

/** Which operations or problems to list. All conditions must hold. */
export interface OutboxQuery {
  collection?: string
  key?: Key
  status?: Operation['status'][]
  /** At most this many, oldest first. */
  limit?: number
}

type OutboxContext = Pick<OpenClient, 'journal' | 'models' | 'now'>
type OutboxReader<T> = (opened: OutboxContext, query: OutboxQuery | undefined) => () => Promise<T[]>

const STATUSES: unknown[] = ['pending', 'waiting-auth', 'conflict', 'permanent-failure']

const LONG_LIST = 50
/** A pause is this many times as long as the read before it. */
const PAUSE_FACTOR = 10

export const operationsReader: OutboxReader<Operation> = ({ journal, models, now }, query) => {
  const statement = selectOperations(filterOf(query))
  // Each text is the operation's `entry`, and on a second line the reason why it is held back, if there is one.
  const decoder = new Decoder((text) => {
    const [entry = '', reason] = text.split('\n')
    return operationOf(listedOperationOf(models, entry), reason ? (JSON.parse(reason) as AttemptError) : undefined)
  })
  return async () => {
    const [rows = [], ...obstacles] = await journal.read(statement, ...SELECT_OBSTACLES)
    const reason = JSON.stringify(obstacleIn(obstacles, now()))
    const isHeldBack = (state: unknown): boolean => !!reason && (state === 'ready' || state === 'handed-over')
    return decoder.decodeAll(
      rows.map(({ entry, state }) => (isHeldBack(state) ? `${entry}\n${reason}` : String(entry))),
    )
  }
}

export const problemsReader: OutboxReader<Problem> = ({ journal, models }, query) => {
  const statement = selectProblems(filterOf(query))
  const decoder = new Decoder((text) => problemOf(text.split('\n').map((entry) => listedOperationOf(models, entry))))
  return async () => {
    const [rows = []] = await journal.read(statement)
    const entriesByKey = new Map<unknown, string>()
    for (const { key, entry } of rows)
      entriesByKey.set(key, entriesByKey.has(key) ? `${entriesByKey.get(key)}\n${entry}` : String(entry))
    return decoder.decodeAll([...entriesByKey.values()])
  }
}

/** Emits the list whenever it changes. Items that have not changed stay the same objects. */
export function watchOutbox<T>(
  opened: OutboxContext,
  reader: OutboxReader<T>,
  query: OutboxQuery | undefined,
): Observable<T[]> {
  const changes$ = opened.journal.commits$.pipe(filter((commit) => touches(commit, 'outbox', 'settings')))
  // Each commit is replaced by `true`, so that the commits which come during a pause do not stay in memory.
  return defer(() => live([changes$.pipe(map(() => true))], withPauses(reader(opened, query)))).pipe(
    distinctUntilChanged(),
  )
}

/**
 * During a drain, every commit would have a long list read again. So each read of a long list is followed by a pause,
 * and reading takes a small share of the time however long the list is.
 */
function withPauses<T>(read: () => Promise<T[]>): () => Promise<T[]> {
  let notBefore = 0
  return async () => {
    const waitMs = notBefore - performance.now()
    if (waitMs > 0) await new Promise((resolve) => setTimeout(resolve, waitMs))
    const startedAt = performance.now()
    const items = await read()
    const endedAt = performance.now()
    if (items.length >= LONG_LIST) notBefore = endedAt + PAUSE_FACTOR * (endedAt - startedAt)
    return items
  }
}

function filterOf(query: OutboxQuery | undefined): OutboxFilter {
  const { collection, key, status, limit } = query ?? {}
  const need = (isSo: unknown, problem: string): void => {
    if (!isSo) throw new HoldfastError('invalid-data', `outbox: ${problem}.`)
  }
  need(collection === undefined || typeof collection === 'string', "collection must be a collection's name")
  need(key === undefined || typeof key === 'string', "key must be a row's key")
  const isStatusList = Array.isArray(status) && status.every((each) => STATUSES.includes(each))
  need(status === undefined || isStatusList, `status must be an array of ${STATUSES.join(', ')}`)
  need(limit === undefined || (Number.isSafeInteger(limit) && limit >= 0), 'limit must be a whole number, 0 or more')
  return { collection, key, status, limit }
}
