import { dequal } from 'dequal/lite'
import { modelNamed } from '../collections/model.js'
import { NOT_AN_ID } from '../collections/refs.js'
import { withCourier } from '../drain/courier.js'
import { HoldfastError } from '../errors.js'
import { isServerId } from '../identity.js'
import { confirm, seenIn } from '../outbox/confirm.js'
import { amend, insist, retry } from '../outbox/decisions.js'
import { discard } from '../outbox/discard.js'
import { netChangeOf } from '../outbox/net-change.js'
import type { Operation } from '../outbox/operations.js'
import type { Problem } from '../outbox/problems.js'
import { dropAll, keep } from '../outbox/settlement.js'
import { findSubject, type Subject } from '../outbox/subject.js'
import { reviewEchoes } from '../pull/echoes.js'
import { failureOf, readRow } from '../pull/read-row.js'
import type { Draft } from '../storage/draft.js'
import { STATUS_OF_STATE } from '../storage/records.js'
import type { Engine } from './engine.js'
import { attend } from './online-only.js'
import type { Parts } from './open.js'
import { type Write, writeOf } from './writing.js'

type Decision = (draft: Draft, subject: Subject) => unknown

export function retryOperation(parts: Parts, shown: Operation, change: object | undefined): Promise<void> {
  const decision: Decision = (draft, subject) =>
    change ? amend(draft, subject, subject.model.shape.snapshot(change)) : retry(draft, subject, parts.engine.now())
  return decide(parts, shown, sending(parts.engine, decision))
}

export async function discardOperation(parts: Parts, shown: Operation): Promise<void> {
  const { scheduler, account } = parts.engine
  // A service worker may hold it, and the tab may close before the leader has told it.
  if (shown?.status === 'pending') await withCourier(scheduler, account, (courier) => courier.recall(shown.id))
  await decide(parts, shown, dropping(parts.engine))
}

export async function resolveOperation(parts: Parts, shown: Operation, choice: unknown): Promise<void> {
  const { engine } = parts
  const { data } = Object(choice)
  let decision: Decision
  if (choice === 'theirs') decision = dropping(engine)
  else if (choice === 'mine' || data)
    decision = sending(engine, (draft, subject) => insist(draft, subject, data && subject.model.shape.snapshot(data)))
  else decision = await adopting(engine, shown, choice, "'mine', 'theirs'")

  await decide(parts, shown, (draft, subject) => {
    if (STATUS_OF_STATE[subject.operation.state] === 'conflict') return decision(draft, subject)
    throw new HoldfastError('stale-decision', 'This operation is not in conflict.', { operationId: shown.id })
  })
}

export async function settleProblem(parts: Parts, shown: Problem, choice: unknown): Promise<void> {
  const { engine } = parts
  const troubled = Array.isArray(shown?.operations) && shown.operations.find(({ status }) => status === shown.status)
  if (!troubled)
    throw new HoldfastError('invalid-data', 'settle takes a problem, as problems() or watchProblems() gave it.')
  const { data } = Object(choice)
  let decision: Decision
  if (choice === 'theirs') decision = (draft, subject) => dropAll(draft, engine.models, subject)
  else if (choice === 'mine' || choice === 'keep-uncontested' || data) {
    decision = sending(engine, (draft, subject) => {
      const keeping = data ? { data: subject.model.shape.snapshot(data) } : (choice as 'mine' | 'keep-uncontested')
      return keep(draft, engine.models, subject, keeping, engine.now())
    })
  } else decision = await adopting(engine, troubled, choice, "'mine', 'theirs', 'keep-uncontested'")

  await decide(parts, troubled, (draft, subject) => {
    if (isAsShown(subject, shown, choice === 'keep-uncontested')) return decision(draft, subject)
    throw new HoldfastError('stale-decision', 'This row has changed since it was shown. Look at it again.', {
      operationId: troubled.id,
    })
  })
}

/** A pull outdates a conflict's revision, but not a rejection's. There it matters only to a choice by field. */
function isAsShown({ model, row }: Subject, shown: Problem, isByField: boolean): boolean {
  const revisions = (operations: Pick<Operation, 'id' | 'revision'>[]): string =>
    operations.map(({ id, revision }) => `${id} ${revision}`).join()
  if (revisions(row.operations) !== revisions(shown.operations)) return false
  return !isByField || dequal(netChangeOf(model, row.operations, row.copy?.data).contested, [...shown.contested])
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

/** A write of a collection that is no longer declared can only be dropped, so this refuses one. */
function sending({ models }: Engine, decision: Decision): Decision {
  return (draft, subject) => decision(draft, { ...subject, model: modelNamed(models, subject.model.name) })
}

function dropping({ models }: Engine): Decision {
  return (draft, { row, operation }) => discard(draft, models, row, operation)
}

async function adopting(engine: Engine, shown: Operation, choice: unknown, choices: string): Promise<Decision> {
  const id: unknown = Object(choice).adopt
  if (id === undefined) throw new HoldfastError('invalid-data', `The choice must be ${choices}, { data } or { adopt }.`)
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
