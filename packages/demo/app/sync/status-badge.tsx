import type { SyncStatus } from 'holdfast'
import { Check, CircleX, Clock, GitCompareArrows, KeyRound, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'

const LOOKS: Record<SyncStatus, [LucideIcon, string]> = {
  confirmed: [Check, 'Synced'],
  pending: [Clock, 'Pending'],
  'waiting-auth': [KeyRound, 'Needs sign-in'],
  conflict: [GitCompareArrows, 'Conflict'],
  'permanent-failure': [CircleX, 'Rejected'],
}

/** A row's status, as a shape and a word as well as a colour. */
export function StatusBadge({ status }: { status: SyncStatus }): ReactNode {
  const [Icon, label] = LOOKS[status]
  return (
    <span className={`badge ${status}`}>
      <Icon />
      {label}
    </span>
  )
}
