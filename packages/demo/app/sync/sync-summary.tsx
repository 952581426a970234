import type { ClientStatus, Operation } from 'holdfast'
import { CloudCheck, CloudOff, type LucideIcon, RefreshCw, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { useClient, useOutbox, useSyncStatus } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

type Summary = [Icon: LucideIcon, tone: string, text: string]

const changes = (count: number): string => (count === 1 ? '1 change' : `${count} changes`)

function summarise({ counts, collections }: ClientStatus, operations: Operation[]): Summary {
  const stuck = counts.conflict + counts['permanent-failure'] + counts['waiting-auth']
  const pulls = Object.values(collections)
  const isCutOff = pulls.some(({ error }) => error) || operations.some(({ error }) => error?.category === 'network')
  if (stuck > 0) return [TriangleAlert, 'conflict', `${changes(stuck)} to review`]
  if (isCutOff)
    return [CloudOff, 'pending', counts.pending > 0 ? `Offline, ${changes(counts.pending)} saved here` : 'Offline']
  if (counts.pending > 0) return [RefreshCw, 'pending', `Sending ${changes(counts.pending)}`]
  if (pulls.some(({ lastSyncedAt }) => lastSyncedAt === undefined)) return [RefreshCw, 'pending', 'Loading']
  return [CloudCheck, 'confirmed', 'All changes synced']
}

/** How the whole account stands, and a button to sync at once. */
export function SyncSummary(): ReactNode {
  const client = useClient()
  const status = useSyncStatus()
  const operations = useOutbox().data ?? []
  const [Icon, tone, text]: Summary =
    status.status === 'ready'
      ? summarise(status.data, operations)
      : status.status === 'error'
        ? [TriangleAlert, 'permanent-failure', 'Storage is unavailable']
        : [RefreshCw, 'pending', 'Loading']

  return (
    <div className="summary">
      <p className={`badge ${tone}`} role="status" aria-label="Sync status">
        <Icon />
        {text}
      </p>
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
