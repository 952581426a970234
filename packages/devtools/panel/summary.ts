import type { ClientStatus } from 'holdfast'
import { STATUSES } from './format.js'

/** Each reason for which writes may wait has a short name for the header, and a sentence for the end of a sync. */
const WAITS: Record<NonNullable<ClientStatus['waitingFor']>, { name?: string; sentence: string }> = {
  network: { name: 'Offline', sentence: 'The server cannot be reached.' },
  server: { name: 'Waiting for the server', sentence: 'The server has failed, or has not answered.' },
  'retry-after': { name: 'Paused by the server', sentence: 'The server has asked for a pause.' },
  'other-tab': { name: 'Waiting for another tab', sentence: 'The tab that holds the database does not answer.' },
  // The header already counts these writes under the same words.
  'sign-in': { sentence: 'The user must sign in.' },
}

/** The header's line: how many writes have each status, and what they wait for. */
export function summaryOf(status: ClientStatus | undefined): string {
  if (!status) return 'Opening…'
  const counts = Object.entries(STATUSES).flatMap(([code, { name }]) => {
    const count = status.counts[code as keyof typeof STATUSES]
    return count > 0 ? `${name}: ${count}` : []
  })
  const wait = status.waitingFor && WAITS[status.waitingFor].name
  return [status.syncing && 'Syncing', ...counts, wait].filter(Boolean).join(' · ') || 'Nothing to send'
}

/** What a sync has left undone. `client.sync()` resolves even if no request got through, so its status must tell. */
export function syncReportOf({ counts, waitingFor, collections }: ClientStatus): { text: string; isProblem: boolean } {
  const unsent = Object.values(counts).reduce((sum, count) => sum + count, 0)
  // A pull's error names its collection.
  const failures = Object.values(collections).flatMap(({ error }) => error?.message ?? [])
  const problems = [
    unsent > 0 && `The last sync left ${unsent === 1 ? '1 write' : `${unsent} writes`} unsent.`,
    waitingFor && WAITS[waitingFor].sentence,
    failures.length > 0 && `The last pull failed. ${failures.join(' ')}`,
  ].filter(Boolean)
  return { text: problems.join(' ') || 'The last sync left nothing to send.', isProblem: problems.length > 0 }
}
