import type { SyncEvent } from '../../model/index.js'
import type { Plugin } from '../plugin-port.js'
import type { ClientStatus } from '../status.js'

type Tally = Record<string, number>

/** Figures since the client opened, in this tab. They hold no tokens, payloads or user text. */
export interface Metrics {
  /** From `createClient` to the first rows. */
  firstReadMs?: number
  /** Whether the platform has agreed not to evict the database. */
  persistent?: boolean
  outbox: { counts?: ClientStatus['counts']; oldestPendingAgeMs?: number; confirmed: number }
  /** For each collection, the time since its last successful pull. */
  dataAgeMs: Record<string, number | undefined>
  /** `byOutcome` has 'ok' and the error categories. `byStatus` is where 409, 412 and 429 show. */
  requests: { byOutcome: Tally; byStatus: Tally; idempotentReplays: number }
  /** `rest` says why the drain is not working now; `stops` counts the same reasons. */
  drain: { runs: number; rest?: string; stops: Tally }
  commits: { count: number; totalMs: number; maxMs: number; failures: number }
  pulls: { finished: number; failed: number; itemsSkipped: number; cursorFaults: Tally }
  migrationFailures: number
}

/** A plugin that can be asked for its figures. */
export interface MetricsPlugin extends Plugin {
  snapshot(): Metrics
}

/**
 * A plugin that measures how long the outbox has waited, why it is stuck and how old the data is. If the client has a
 * custom `now`, pass the same one.
 */
export function metrics({ now = Date.now }: { now?: () => number } = {}): MetricsPlugin {
  let figures = noFigures()
  let status: ClientStatus | undefined
  const ageOf = (time: number | undefined): number | undefined =>
    time === undefined ? undefined : Math.max(now() - time, 0)

  return {
    name: 'metrics',
    observe: (event) => count(figures, event),
    start(client) {
      const subscription = client.status$.subscribe({
        next(latest) {
          status = latest
        },
        // The app gets this error from its own calls.
        error() {},
      })
      return (reason) => {
        subscription.unsubscribe()
        if (reason === 'logout') [figures, status] = [noFigures(), undefined]
      }
    },
    snapshot: () =>
      structuredClone({
        ...figures,
        outbox: { ...figures.outbox, counts: status?.counts, oldestPendingAgeMs: ageOf(status?.oldestPendingAt) },
        dataAgeMs: Object.fromEntries(
          Object.entries(status?.collections ?? {}).map(([name, { lastSyncedAt }]) => [name, ageOf(lastSyncedAt)]),
        ),
      }),
  }
}

function noFigures(): Metrics {
  return {
    outbox: { confirmed: 0 },
    dataAgeMs: {},
    requests: { byOutcome: {}, byStatus: {}, idempotentReplays: 0 },
    drain: { runs: 0, rest: 'idle', stops: {} },
    commits: { count: 0, totalMs: 0, maxMs: 0, failures: 0 },
    pulls: { finished: 0, failed: 0, itemsSkipped: 0, cursorFaults: {} },
    migrationFailures: 0,
  }
}

function count(figures: Metrics, event: SyncEvent): void {
  const { outbox, requests, drain, commits, pulls } = figures
  switch (event.type) {
    case 'first-read':
      figures.firstReadMs = event.sinceStartMs
      break
    case 'persistence-answered':
      figures.persistent = event.granted
      break
    case 'operation-confirmed':
      outbox.confirmed++
      break
    case 'request-finished':
      tally(requests.byOutcome, event.category ?? 'ok')
      if (event.httpStatus) tally(requests.byStatus, event.httpStatus)
      if (event.replayed) requests.idempotentReplays++
      break
    case 'drain-changed':
      if (drain.rest && !event.rest) drain.runs++
      if (!drain.rest && event.rest) tally(drain.stops, event.rest)
      drain.rest = event.rest
      break
    case 'committed':
      commits.count++
      commits.totalMs += event.durationMs
      commits.maxMs = Math.max(commits.maxMs, event.durationMs)
      break
    case 'storage-failed':
      commits.failures++
      break
    case 'pull-finished':
      pulls.finished++
      break
    case 'pull-failed':
      pulls.failed++
      break
    case 'items-skipped':
      pulls.itemsSkipped += event.items
      break
    case 'cursor-fault':
      tally(pulls.cursorFaults, event.fault)
      break
    case 'migration-failed':
      figures.migrationFailures++
  }
}

function tally(counts: Tally, name: string | number): void {
  counts[name] = (counts[name] ?? 0) + 1
}
