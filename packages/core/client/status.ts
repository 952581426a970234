import { dequal } from 'dequal/lite'
import type { ErrorCategory } from 'holdfast/machines'
import { distinctUntilChanged, filter, Observable } from 'rxjs'
import { ASKED_TO_WAIT } from '../http/index.js'
import type { HoldfastError, SyncStatus } from '../model/index.js'
import { live } from '../query/index.js'
import {
  type CollectionState,
  collectionState,
  type OperationState,
  parseDocument,
  revivedError,
  SELECT_COUNTS,
  SELECT_NEXT_RETRY,
  SELECT_OLDEST_PENDING,
  STATUS_OF_STATE,
  selectDocument,
  textOf,
  touches,
} from '../storage/index.js'
import type { OpenClient } from './open-client.js'
import { obstacleIn, SELECT_OBSTACLES, type WaitingFor, waitingAfter } from './waiting.js'

/** How the outbox and the pulls stand. */
export interface ClientStatus {
  /** A write is in flight in any tab, or a pull in this one. */
  syncing: boolean
  counts: Record<Exclude<SyncStatus, 'confirmed'>, number>
  oldestPendingAt?: number
  /** Why no writes are being sent, if they are held up. 'other-tab': a tab that holds the database does not answer. */
  waitingFor?: WaitingFor
  collections: Record<string, { refreshing: boolean; lastSyncedAt?: number; error?: HoldfastError }>
}

type StatusContext = Pick<OpenClient, 'journal' | 'models' | 'puller' | 'now'>

export function watchStatus(opened: StatusContext): Observable<ClientStatus> {
  const commits$ = opened.journal.commits$.pipe(filter((commit) => touches(commit, 'outbox', 'sync_state', 'settings')))
  return live<unknown, ClientStatus>([commits$, opened.puller.activity$], () => readStatus(opened)).pipe(
    distinctUntilChanged(isSameStatus),
  )
}

/**
 * Sets `waitingFor: 'other-tab'` while another tab blocks the database. No status can be read then, so the last one is
 * reused, or an empty one if the client has not opened yet.
 */
export function withBlocking(
  status$: Observable<ClientStatus>,
  isBlocked$: Observable<boolean>,
  names: string[],
): Observable<ClientStatus> {
  const collections = Object.fromEntries(names.map((name) => [name, { refreshing: false }]))
  const empty: ClientStatus = { syncing: false, counts: noCounts(), collections }
  return new Observable((subscriber) => {
    let [latest, isBlocked]: [ClientStatus | undefined, boolean] = [undefined, false]
    function show(): void {
      if (isBlocked) subscriber.next({ ...(latest ?? empty), waitingFor: 'other-tab' })
      else if (latest) subscriber.next(latest)
    }
    subscriber.add(
      isBlocked$.subscribe((isBlockedNow) => {
        isBlocked = isBlockedNow
        show()
      }),
    )
    return status$.subscribe({
      next(status) {
        latest = status
        show()
      },
      error: (error) => subscriber.error(error),
      complete: () => subscriber.complete(),
    })
  })
}

export async function readStatus({ journal, models, now, puller }: StatusContext): Promise<ClientStatus> {
  // Taken before the read, so that a pull never looks finished without its result.
  const { active } = puller
  const names = [...models.keys()]
  const [states = [], [oldest] = [], [retry] = [], hold = [], unreachable = [], ...documents] = await journal.read(
    SELECT_COUNTS,
    SELECT_OLDEST_PENDING,
    SELECT_NEXT_RETRY,
    ...SELECT_OBSTACLES,
    ...names.map(collectionState).map(selectDocument),
  )

  const counts = noCounts()
  for (const { state, count } of states)
    counts[STATUS_OF_STATE[state as OperationState] as keyof typeof counts] += Number(count)
  const isSending = states.some(({ state, count }) => (state === 'sending' || state === 'checking') && count !== 0)

  const collections = names.map((name, index) => {
    const { lastSyncedAt, error }: CollectionState =
      parseDocument(collectionState(name), textOf(documents[index])) ?? {}
    return [
      name,
      {
        refreshing: active.includes(name),
        ...(lastSyncedAt !== undefined && { lastSyncedAt }),
        ...(error && { error: revivedError(error) }),
      },
    ]
  })

  const obstacle = obstacleIn([hold, unreachable], now())
  const category = obstacle?.category ?? (isSending ? undefined : (retry?.category as ErrorCategory | undefined))
  const reason = obstacle === ASKED_TO_WAIT ? 'retry-after' : category && waitingAfter(category)
  const waitingFor = counts['waiting-auth'] > 0 ? 'sign-in' : counts.pending > 0 ? reason : undefined
  return {
    syncing: isSending || active.length > 0,
    counts,
    ...(oldest && { oldestPendingAt: Number(oldest.created_at) }),
    ...(waitingFor && { waitingFor }),
    collections: Object.fromEntries(collections),
  }
}

function noCounts(): ClientStatus['counts'] {
  return { pending: 0, 'waiting-auth': 0, conflict: 0, 'permanent-failure': 0 }
}

function isSameStatus(one: ClientStatus, other: ClientStatus): boolean {
  const messages = ({ collections }: ClientStatus): unknown[] =>
    Object.values(collections).map(({ error }) => error?.message)
  return JSON.stringify(one) === JSON.stringify(other) && dequal(messages(one), messages(other))
}
