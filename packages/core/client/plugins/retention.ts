import { dequal } from 'dequal/lite'
import { filter, Observable } from 'rxjs'
import { live } from '../../query/index.js'
import { dropAll, findOperation, reviewEchoes } from '../../replica/index.js'
import {
  type Commit,
  type DocumentRef,
  type Draft,
  havingOperation,
  inState,
  type PlacedOperation,
  removeExpired,
  type StoredRow,
} from '../../storage/index.js'
import type { CallGate } from '../call-gate.js'
import { demand } from '../demand.js'
import type { OpenClient } from '../open-client.js'
import type { Plugin } from '../plugin-port.js'
import { CORE_HOOKS, type OwnPlugin } from './core-hooks.js'

const HOUR_MS = 3_600_000

/** When each row was first seen with a failed write, by `nameOf`. */
const FAILED_SINCE: DocumentRef<Record<string, number>> = { table: 'settings', name: 'retention:failed-since' }

interface RetentionOptions {
  /** How long the record of a deleted row is kept. At least an hour. Default 30 days. */
  tombstoneMs?: number
  /** Discards a row's unsent changes once they have been a permanent failure for this long. Default: never. */
  failedMs?: number
}

/** A plugin that limits how long the device keeps failed writes and the records of deleted rows. */
export function retention({ tombstoneMs, failedMs }: RetentionOptions): Plugin {
  // A shorter time would let a slow read or a lagging replica bring a deleted row back.
  demand(isDuration(tombstoneMs, HOUR_MS), 'retention: tombstoneMs', `a number, ${HOUR_MS} (one hour) or more`)
  demand(isDuration(failedMs, 1), 'retention: failedMs', 'a number, 1 or more')
  let gate: CallGate

  async function cleanUp(opened: OpenClient): Promise<void> {
    const { journal, models, now } = opened
    try {
      await journal.write((draft) => removeExpired(draft, models, now(), tombstoneMs))
      if (failedMs === undefined) return
      const expired = await journal.write((draft) => failedBefore(draft, now(), failedMs))
      for (const row of expired) await expire(opened, row)
      if (expired.length > 0) await opened.connection.purge?.()
    } catch {
      // A failed commit is reported as an event, and the next clean-up tries again.
    }
  }

  /**
   * Cleans up now, every hour, and when a write fails, because `failedMs` counts from the first clean-up that sees it.
   */
  function keepClean(opened: OpenClient): Observable<void> {
    const hasFailure = ({ outcomes = [] }: Commit): boolean =>
      outcomes.some(({ outcome }) => outcome === 'permanent-failure')
    return live<unknown, void>([opened.journal.commits$.pipe(filter(hasFailure)), everyHour()], () => cleanUp(opened))
  }

  const plugin: OwnPlugin = {
    name: 'retention',
    [CORE_HOOKS]: {
      tombstoneMs,
      afterSync: cleanUp,
      attach(given) {
        gate = given
      },
    },
    start() {
      // An error is ignored here, because the app gets the same one from its own calls.
      const subscription = gate.stream(keepClean).subscribe({ error() {} })
      return () => subscription.unsubscribe()
    },
  }
  return plugin
}

function everyHour(): Observable<void> {
  return new Observable((subscriber) => {
    const timer = setInterval(() => subscriber.next(), HOUR_MS)
    // In Node, this timer must not keep the process alive.
    Object(timer).unref?.()
    return () => clearInterval(timer)
  })
}

function isDuration(value: number | undefined, least: number): boolean {
  return value === undefined || (Number.isFinite(value) && value >= least)
}

/** A name that changes whenever the user edits, retries or corrects the row, so that `failedMs` counts from then. */
function nameOf({ operations }: StoredRow): string {
  return operations.map(({ id, revision }) => `${id} ${revision}`).join()
}

/** Notes which rows have a failed write now, and returns those that have had it for `failedMs`. */
async function failedBefore(draft: Draft, now: number, failedMs: number): Promise<StoredRow[]> {
  const rows = await draft.select(havingOperation(inState('failed')), ({ operations }) =>
    operations.some(({ state }) => state === 'failed'),
  )
  const known = (await draft.document(FAILED_SINCE)) ?? {}
  const since = Object.fromEntries(rows.map(nameOf).map((name) => [name, Math.min(known[name] ?? now, now)]))
  if (!dequal(since, known)) draft.putDocument(FAILED_SINCE, since)
  return rows.filter((row) => now - (since[nameOf(row)] ?? now) >= failedMs)
}

/** Does what the decision 'theirs' does, unless the row has changed or one of its writes is in flight. */
async function expire({ journal, models, emit }: OpenClient, failed: StoredRow): Promise<void> {
  const discardAll = async (draft: Draft): Promise<PlacedOperation[]> => {
    const context = await findOperation(
      draft,
      models,
      failed.key,
      failed.operations.find(({ state }) => state === 'failed')?.id as string,
    )
    if (!context || nameOf(context.row) !== nameOf(failed)) return []
    const endedBefore = draft.ended.length
    await dropAll(draft, models, context)
    reviewEchoes(draft, models)
    return draft.ended.slice(endedBefore)
  }
  for (const { row, operation } of await journal.write(discardAll).catch(() => []))
    emit({
      type: 'operation-expired',
      operationId: operation.id,
      collection: row.collection,
      key: row.key,
      kind: operation.kind,
    })
}
