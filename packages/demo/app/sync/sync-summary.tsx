import type { ClientStatus } from 'holdfast'
import {
  AppWindow,
  CloudCheck,
  CloudOff,
  Hourglass,
  KeyRound,
  type LucideIcon,
  RefreshCw,
  TriangleAlert,
} from 'lucide-react'
import type { ReactNode } from 'react'
import { useClient, useProblems, useSyncStatus } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'
import { type WaitingFor, waitingForOf } from './waiting-for.js'

type Badge = [Icon: LucideIcon, tone: string, text: string]

const LOADING: Badge = [RefreshCw, 'pending', 'Loading']

const WAITS: Record<WaitingFor, Badge> = {
  network: [CloudOff, 'pending', 'Offline'],
  server: [Hourglass, 'pending', 'Waiting for the server'],
  'retry-after': [Hourglass, 'pending', 'Paused by the server'],
  'sign-in': [KeyRound, 'waiting-auth', 'Waiting for sign-in'],
  'other-tab': [AppWindow, 'pending', 'Waiting for another tab'],
}

const changes = (count: number): string => (count === 1 ? '1 change' : `${count} changes`)

function waitOf(status: ClientStatus): Badge | undefined {
  const reason = waitingForOf(status)
  if (!reason) return undefined
  const [Icon, tone, text] = WAITS[reason]
  const unsent = status.counts.pending + status.counts['waiting-auth']
  return [Icon, tone, unsent > 0 ? `${text}, ${changes(unsent)} saved here` : text]
}

function progressOf({ counts, collections }: ClientStatus): Badge {
  // The status and the problems are two live queries, and the status may hear of a problem first.
  const unsent = counts.pending + counts.conflict + counts['permanent-failure']
  if (unsent > 0) return [RefreshCw, 'pending', `Sending ${changes(unsent)}`]
  if (Object.values(collections).some(({ lastSyncedAt }) => lastSyncedAt === undefined)) return LOADING
  return [CloudCheck, 'confirmed', 'All changes synced']
}

function summarise(status: ClientStatus, problemCount: number): Badge[] {
  const wait = waitOf(status)
  if (problemCount === 0) return [wait ?? progressOf(status)]
  const review: Badge = [TriangleAlert, 'conflict', `${changes(problemCount)} to review`]
  return wait ? [wait, review] : [review]
}

/** A long list may have scrolled the card out of view. Its row also takes the focus, so that Tab leads to the card. */
function showFirstProblem(): void {
  const row = document.querySelector('.problem')?.closest('li')
  row?.focus({ preventScroll: true })
  row?.scrollIntoView({ block: 'nearest' })
}

/** How the whole account stands, and a button to sync at once. */
export function SyncSummary(): ReactNode {
  const client = useClient()
  const status = useSyncStatus()
  const problemCount = useProblems().data?.length ?? 0
  const badges: Badge[] =
    status.status === 'ready'
      ? summarise(status.data, problemCount)
      : [status.status === 'error' ? [TriangleAlert, 'permanent-failure', 'Storage is unavailable'] : LOADING]

  /** The client's `auth.refresh` does the signing in, since the demo has no password to ask for. */
  async function signIn(): Promise<void> {
    await client.resumeAuth()
    if (waitingForOf(await client.sync()) === 'sign-in')
      throw new Error('The server refused the sign-in. Your changes stay on this device.')
  }

  return (
    <div className="summary" tabIndex={-1}>
      <p role="status" aria-label="Sync status">
        {badges.map(([Icon, tone, text]) => (
          <span key={tone} className={`badge ${tone}`}>
            <Icon />
            {text}
          </span>
        ))}
      </p>
      {status.data && waitingForOf(status.data) === 'sign-in' && (
        <button type="button" onClick={() => void attempt(signIn())}>
          Sign in
        </button>
      )}
      {problemCount > 0 && (
        <button type="button" onClick={showFirstProblem}>
          Show
        </button>
      )}
      <button
        type="button"
        className="icon"
        aria-label="Sync now"
        title="Sync now"
        onClick={() => void attempt(client.sync())}
      >
        <RefreshCw />
      </button>
    </div>
  )
}
