import { dequal } from 'dequal/lite'
import { distinctUntilChanged, filter, type Observable } from 'rxjs'
import type { HoldfastError } from '../errors.js'
import { type CollectionState, collectionState, revivedError } from '../pull/sync-state.js'
import { live } from '../queries/live.js'
import { parseDocument, selectDocument, textOf } from '../storage/documents.js'
import { touches } from '../storage/notice.js'
import { SELECT_COUNTS, SELECT_OLDEST_PENDING } from '../storage/outbox-scans.js'
import { type OperationState, STATUS_OF_STATE, type SyncStatus } from '../storage/records.js'
import type { Parts } from './open.js'

/** How the outbox and the pulls stand. */
export interface ClientStatus {
  /** A write is in flight in any tab, or a pull in this one. */
  syncing: boolean
  counts: Record<Exclude<SyncStatus, 'confirmed'>, number>
  oldestPendingAt?: number
  collections: Record<string, { refreshing: boolean; lastSyncedAt?: number; error?: HoldfastError }>
}

export function watchStatus(parts: Parts): Observable<ClientStatus> {
  const commits$ = parts.engine.journal.commits$.pipe(filter((commit) => touches(commit, 'outbox', 'sync_state')))
  return live<unknown, ClientStatus>([commits$, parts.puller.activity$], () => readStatus(parts)).pipe(
    distinctUntilChanged(isSameStatus),
  )
}

export async function readStatus({ engine: { journal, models }, puller }: Parts): Promise<ClientStatus> {
  // Taken before the read, so that a pull never looks finished without its result.
  const { active } = puller
  const names = [...models.keys()]
  const [states = [], [oldest] = [], ...documents] = await journal.read(
    SELECT_COUNTS,
    SELECT_OLDEST_PENDING,
    ...names.map(collectionState).map(selectDocument),
  )

  const counts = { pending: 0, 'waiting-auth': 0, conflict: 0, 'permanent-failure': 0 }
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
  return {
    syncing: isSending || active.length > 0,
    counts,
    ...(oldest && { oldestPendingAt: Number(oldest.created_at) }),
    collections: Object.fromEntries(collections),
  }
}

function isSameStatus(one: ClientStatus, other: ClientStatus): boolean {
  const messages = ({ collections }: ClientStatus): unknown[] =>
    Object.values(collections).map(({ error }) => error?.message)
  return JSON.stringify(one) === JSON.stringify(other) && dequal(messages(one), messages(other))
}
