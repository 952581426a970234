import type { AttemptError } from 'holdfast/machines'
import { defer, distinctUntilChanged, filter, type Observable } from 'rxjs'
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
  return defer(() => live([changes$], reader(opened, query))).pipe(distinctUntilChanged())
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
