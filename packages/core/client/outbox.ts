import { defer, distinctUntilChanged, filter, type Observable } from 'rxjs'
import { modelNamed } from '../collections/model.js'
import { NOT_AN_ID } from '../collections/refs.js'
import { withCourier } from '../drain/courier.js'
import { HoldfastError } from '../errors.js'
import { isServerId, type ServerId } from '../identity.js'
import { confirm, seenIn } from '../outbox/confirm.js'
import { amend, insist, retry } from '../outbox/decisions.js'
import { discard } from '../outbox/discard.js'
import { type Operation, operationOf } from '../outbox/operations.js'
import { findSubject, type Subject } from '../outbox/subject.js'
import { reviewEchoes } from '../pull/echoes.js'
import { failureOf, readRow } from '../pull/read-row.js'
import { Decoder, live } from '../queries/live.js'
import type { Draft } from '../storage/draft.js'
import { touches } from '../storage/notice.js'
import { SELECT_OUTBOX } from '../storage/outbox-scans.js'
import { STATUS_OF_STATE } from '../storage/records.js'
import type { Access } from './access.js'
import type { Engine } from './engine.js'
import { attend } from './online-only.js'
import type { Parts } from './open.js'
import { type Write, writeOf } from './writing.js'

/** Decisions take the operation as it was shown, and reject with 'stale-decision' if it has changed since. */
export interface Outbox {
  list(): Promise<Operation[]>
  watch(): Observable<Operation[]>
  /** Sends a failed operation again, with corrected fields if given. */
  retry(operation: Operation, change?: object): Promise<void>
  /** Drops it, and whatever cannot be sent without it. One in flight cannot be dropped. */
  discard(operation: Operation): Promise<void>
  /** For an unknown outcome, 'mine' repeats the same request and { adopt } names the row that the server made. */
  resolve(operation: Operation, choice: 'mine' | 'theirs' | { data: object } | { adopt: ServerId }): Promise<void>
}

type Decision = (draft: Draft, subject: Subject) => unknown

export function bindOutbox(access: Access): Outbox {
  const dropping =
    ({ engine }: Parts): Decision =>
    (draft, { row, operation }) =>
      discard(draft, engine.models, row, operation)
  return {
    list: () => access.call(({ engine }) => reader(engine)()),
    watch: () =>
      access.stream(({ engine }) => {
        const changes$ = engine.journal.commits$.pipe(filter((commit) => touches(commit, 'outbox')))
        return defer(() => live([changes$], reader(engine))).pipe(distinctUntilChanged())
      }),
    retry: (shown, change) =>
      access.call((parts) =>
        decide(parts, shown, (draft, subject) =>
          change
            ? amend(draft, subject, subject.model.shape.snapshot(change))
            : retry(draft, subject, parts.engine.now()),
        ),
      ),
    discard: (shown) =>
      access.call(async (parts) => {
        const { scheduler, account } = parts.engine
        // A service worker may hold it, and the tab may close before the leader has told it.
        if (shown?.status === 'pending') await withCourier(scheduler, account, (courier) => courier.recall(shown.id))
        await decide(parts, shown, dropping(parts))
      }),
    resolve: (shown, choice) =>
      access.call(async (parts) => {
        const settle = await (choice === 'theirs' ? dropping(parts) : choosing(parts.engine, shown, choice))
        await decide(parts, shown, (draft, subject) => {
          if (STATUS_OF_STATE[subject.operation.state] === 'conflict') return settle(draft, subject)
          throw new HoldfastError('stale-decision', 'This operation is not in conflict.', { operationId: shown.id })
        })
      }),
  }
}

function reader({ journal, models }: Engine): () => Promise<Operation[]> {
  const decoder = new Decoder((entry) => operationOf(models, { entry }))
  return async () => {
    const [rows = []] = await journal.read(SELECT_OUTBOX)
    return decoder.decodeAll(rows.map(({ entry }) => String(entry)))
  }
}

async function decide(parts: Parts, shown: Operation, decision: Decision): Promise<void> {
  const { journal, models, timeoutMs, now } = parts.engine
  let attended: Write | undefined
  await journal.write(async (draft) => {
    const subject = await findSubject(draft, models, String(shown?.key), shown?.id)
    if (!subject || subject.operation.revision !== shown.revision) {
      throw new HoldfastError('stale-decision', 'This operation has changed since it was shown. Look at it again.', {
        operationId: shown?.id,
      })
    }
    // An online-only write may leave only while someone waits for it, as the one who decides now does.
    const { operation } = subject
    const isOnlineOnly = operation.change.mode === 'online-only'
    const progress = { ...operation.progress, attendedUntil: now() + timeoutMs }
    await decision(draft, isOnlineOnly ? { ...subject, operation: { ...operation, progress } } : subject)
    reviewEchoes(draft, models)

    const after = isOnlineOnly && (await findSubject(draft, models, shown.key, shown.id))
    if (!after) return
    draft.afterCommit(() => {
      attended = writeOf(shown.key, shown.id, parts.outcomes.follow(after.operation))
    })
  })
  if (attended) await attend(parts, attended)
}

async function choosing(
  engine: Engine,
  shown: Operation,
  choice: 'mine' | { data?: object; adopt?: ServerId },
): Promise<Decision> {
  if (choice === 'mine') return insist
  const { data, adopt: id } = choice ?? {}
  if (data) return (draft, subject) => insist(draft, subject, subject.model.shape.snapshot(data))
  if (id === undefined)
    throw new HoldfastError('invalid-data', "The choice must be 'mine', 'theirs', { data } or { adopt }.")
  if (!isServerId(id)) throw new HoldfastError('invalid-data', `adopt ${NOT_AN_ID}`)

  // A wrong id would lose the write, so the row must be known to exist.
  const model = modelNamed(engine.models, shown.collection)
  const reading = await readRow(engine, model, id, engine.lifetime)
  if (reading.found === 'gone')
    throw new HoldfastError('not-found', `${model.name}: the server has no row with the id to adopt.`)
  return async (draft, { row, operation }) => {
    if (operation.kind !== 'create' || operation.state !== 'outcome-unknown') {
      throw new HoldfastError('invalid-data', 'Only a create with an unknown outcome can adopt a row.', {
        operationId: shown.id,
      })
    }
    await draft.loadIds(model.name, [id])
    if (!reading.found && !draft.withId(model.name, id)?.copy) throw failureOf(model, reading)
    await confirm(
      draft,
      { model, row, operation },
      { id, adopted: true, seen: await seenIn(draft, model, reading) },
      engine.now(),
    )
  }
}
