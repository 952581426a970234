import type { Model, SyncEvent } from '../../model/index.js'
import { selectCountsSince } from '../../storage/index.js'
import type { CallGate } from '../call-gate.js'
import type { Plugin } from '../plugin-port.js'
import type { ClientStatus } from '../status.js'
import { CORE_HOOKS, type OwnPlugin } from './core-hooks.js'

type Tally = Record<string, number>

/** The upper bounds of the outbox's age groups: a minute, ten minutes, an hour, a day, a week and the rest. */
const AGE_BOUNDS_MS = [60_000, 600_000, 3_600_000, 86_400_000, 604_800_000, Number.MAX_SAFE_INTEGER]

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
  /** `rest` says why the drain is not working now. `stops` counts how often it has stopped for each such reason. */
  drain: { runs: number; rest?: string; stops: Tally }
  commits: { count: number; totalMs: number; maxMs: number; failures: number }
  pulls: { finished: number; failed: number; itemsSkipped: number; cursorFaults: Tally }
  /**
   * The results that queries have given. One is stale if its collection's last successful pull was more than
   * `staleAfterMs` ago, or if there has been none. Pagers are not counted.
   */
  reads: { count: number; empty: number; stale: number }
  /** The API's JSON answers, by their size after decompression. */
  responses: { count: number; totalBytes: number; maxBytes: number; totalParseMs: number; maxParseMs: number }
  migrationFailures: number
}

/** A plugin that can be asked for its figures. */
export interface MetricsPlugin extends Plugin {
  snapshot(): Metrics
  /**
   * How many unsent writes are in each age group, youngest first. It reads the whole outbox, so it is not in
   * `snapshot`.
   */
  outboxAges(): Promise<{ underMs: number; count: number }[]>
}

interface MetricsOptions {
  now?: () => number
  /** Default 5 minutes. */
  staleAfterMs?: number
}

/**
 * A plugin that measures how long the outbox has waited, why it is stuck and how old the data is. If the client has a
 * custom `now`, pass the same one.
 */
export function metrics({ now = Date.now, staleAfterMs = 300_000 }: MetricsOptions = {}): MetricsPlugin {
  let figures = noFigures()
  let status: ClientStatus | undefined
  const ageOf = (time: number | undefined): number | undefined =>
    time === undefined ? undefined : Math.max(now() - time, 0)
  let gate: CallGate | undefined
  /** The collection of each read that is not yet counted as stale or fresh, because no status has come yet. */
  const unjudged: string[] = []

  function countRead({ name, remote }: Model, result: unknown): void {
    figures.reads.count++
    if (!result || Object(result).length === 0) figures.reads.empty++
    if (!remote.isLocal) unjudged.push(name)
    judgeReads()
  }

  function judgeReads(): void {
    for (const name of status ? unjudged.splice(0) : [])
      if ((ageOf(status?.collections[name]?.lastSyncedAt) ?? Number.POSITIVE_INFINITY) > staleAfterMs)
        figures.reads.stale++
  }

  const plugin: OwnPlugin<MetricsPlugin> = {
    name: 'metrics',
    [CORE_HOOKS]: {
      attach(given) {
        gate = given
      },
      onRead: countRead,
      onResponse: (bytes, parseMs) => countResponse(figures, bytes, parseMs),
    },
    async outboxAges() {
      const [rows = []] =
        (await gate?.call(({ journal }) => journal.read(selectCountsSince(AGE_BOUNDS_MS.map((age) => now() - age))))) ??
        []
      const countUnder = (index: number): number => Number(rows[index]?.count ?? 0)
      return AGE_BOUNDS_MS.map((underMs, index) => ({ underMs, count: countUnder(index) - countUnder(index - 1) }))
    },
    observe: (event) => count(figures, event),
    start(client) {
      const subscription = client.status$.subscribe({
        next(latest) {
          status = latest
          judgeReads()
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
  return plugin
}

function noFigures(): Metrics {
  return {
    outbox: { confirmed: 0 },
    dataAgeMs: {},
    requests: { byOutcome: {}, byStatus: {}, idempotentReplays: 0 },
    drain: { runs: 0, rest: 'idle', stops: {} },
    commits: { count: 0, totalMs: 0, maxMs: 0, failures: 0 },
    pulls: { finished: 0, failed: 0, itemsSkipped: 0, cursorFaults: {} },
    reads: { count: 0, empty: 0, stale: 0 },
    responses: { count: 0, totalBytes: 0, maxBytes: 0, totalParseMs: 0, maxParseMs: 0 },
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

function countResponse({ responses }: Metrics, bytes: number, parseMs: number): void {
  responses.count++
  responses.totalBytes += bytes
  responses.maxBytes = Math.max(responses.maxBytes, bytes)
  responses.totalParseMs += parseMs
  responses.maxParseMs = Math.max(responses.maxParseMs, parseMs)
}

function tally(counts: Tally, name: string | number): void {
  counts[name] = (counts[name] ?? 0) + 1
}
