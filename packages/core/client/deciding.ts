import { dequal } from 'dequal/lite'
import { withCourier } from '../background/index.js'
import { failureOf, readRow } from '../http/index.js'
import { HoldfastError, isServerId, modelNamed, NOT_AN_ID, publicName } from '../model/index.js'
import {
  amend,
  confirm,
  discard,
  dropAll,
  findOperation,
  insist,
  keep,
  netChangeOf,
  type Operation,
  type OperationContext,
  type Problem,
  retry,
  reviewEchoes,
  seenIn,
} from '../replica/index.js'
import { type Draft, STATUS_OF_STATE } from '../storage/index.js'
import { attend } from './online-only.js'
import type { OpenClient } from './open-client.js'
import { type Write, writeOf } from './writing.js'

type Decision = (draft: Draft, context: OperationContext) => unknown

export function retryOperation(opened: OpenClient, shown: Operation, change: object | undefined): Promise<void> {
  const decision: Decision = (draft, context) =>
    change ? amend(draft, context, context.model.shape.snapshot(change)) : retry(draft, context, opened.now())
  return decide(opened, shown, sending(opened, decision))
}

export async function discardOperation(opened: OpenClient, shown: Operation): Promise<void> {
  const { scheduler, account } = opened
  // A service worker may hold the operation. Recall it now, since this tab may close before the leader can do so.
  if (shown?.status === 'pending') await withCourier(scheduler, account, (courier) => courier.recall(shown.id))
  await decide(opened, shown, dropping(opened))
}

export async function resolveOperation(opened: OpenClient, shown: Operation, choice: unknown): Promise<void> {
  const { data } = Object(choice)
  let decision: Decision
  if (choice === 'theirs') decision = dropping(opened)
  else if (choice === 'mine' || data)
    decision = sending(opened, (draft, context) => insist(draft, context, data && context.model.shape.snapshot(data)))
  else decision = await adopting(opened, shown, choice, "'mine', 'theirs'")

  await decide(opened, shown, (draft, context) => {
    if (STATUS_OF_STATE[context.operation.state] === 'conflict') return decision(draft, context)
    throw new HoldfastError('stale-decision', 'This operation is not in conflict.', { operationId: shown.id })
  })
}

export async function settleProblem(opened: OpenClient, shown: Problem, choice: unknown): Promise<void> {
  const troubled = Array.isArray(shown?.operations) && shown.operations.find(({ status }) => status === shown.status)
  if (!troubled)
    throw new HoldfastError('invalid-data', 'settle takes a problem, as problems() or watchProblems() gave it.')
  const { data } = Object(choice)
  let decision: Decision
  if (choice === 'theirs') decision = (draft, context) => dropAll(draft, opened.models, context)
  else if (choice === 'mine' || choice === 'keep-uncontested' || data) {
    decision = sending(opened, (draft, context) => {
      const keeping = data ? { data: context.model.shape.snapshot(data) } : (choice as 'mine' | 'keep-uncontested')
      return keep(draft, opened.models, context, keeping, opened.now())
    })
  } else decision = await adopting(opened, troubled, choice, "'mine', 'theirs', 'keep-uncontested'")

  await decide(opened, troubled, (draft, context) => {
    if (isAsShown(context, shown, choice === 'keep-uncontested')) return decision(draft, context)
    throw new HoldfastError('stale-decision', 'This row has changed since it was shown. Look at it again.', {
      operationId: troubled.id,
    })
  })
}

/**
 * Whether the problem is still as the user saw it. A pull raises the revision of a conflict but not of a rejected
 * write, so for a choice by field (`isByField`) the contested fields are compared too.
 */
function isAsShown({ model, row }: OperationContext, shown: Problem, isByField: boolean): boolean {
  const revisions = (operations: Pick<Operation, 'id' | 'revision'>[]): string =>
    operations.map(({ id, revision }) => `${id} ${revision}`).join()
  if (revisions(row.operations) !== revisions(shown.operations)) return false
  return (
    !isByField ||
    dequal(netChangeOf(model, row.operations, row.copy?.data).contested.map(publicName), [...shown.contested])
  )
}

async function decide(opened: OpenClient, shown: Operation, decision: Decision): Promise<void> {
  const { journal, models, timeoutMs, now } = opened
  let attended: Write | undefined
  await journal.write(async (draft) => {
    const context = await findOperation(draft, models, String(shown?.key), shown?.id)
    if (!context || context.operation.revision !== shown.revision) {
      throw new HoldfastError('stale-decision', 'This operation has changed since it was shown. Look at it again.', {
        operationId: shown?.id,
      })
    }
    // An online-only write may be sent only while a caller waits for it. The caller of this decision now does.
    const { operation } = context
    const isOnlineOnly = operation.change.mode === 'online-only'
    const progress = { ...operation.progress, attendedUntil: now() + timeoutMs }
    await decision(draft, isOnlineOnly ? { ...context, operation: { ...operation, progress } } : context)
    reviewEchoes(draft, models)

    const after = isOnlineOnly && (await findOperation(draft, models, shown.key, shown.id))
    if (!after) return
    draft.afterCommit(() => {
      attended = writeOf(opened, shown.key, shown.id, opened.outcomes.follow(after.operation))
    })
  })
  if (attended) await attend(opened, attended)
}

/**
 * Wraps a decision that sends the write. It throws if the collection is no longer declared, since such a write can only
 * be discarded.
 */
function sending({ models }: Pick<OpenClient, 'models'>, decision: Decision): Decision {
  return (draft, context) => decision(draft, { ...context, model: modelNamed(models, context.model.name) })
}

function dropping({ models }: Pick<OpenClient, 'models'>): Decision {
  return (draft, { row, operation }) => discard(draft, models, row, operation)
}

async function adopting(opened: OpenClient, shown: Operation, choice: unknown, choices: string): Promise<Decision> {
  const id: unknown = Object(choice).adopt
  if (id === undefined) throw new HoldfastError('invalid-data', `The choice must be ${choices}, { data } or { adopt }.`)
  if (!isServerId(id)) throw new HoldfastError('invalid-data', `adopt ${NOT_AN_ID}`)

  // A wrong id would lose the write, so the row must be known to exist.
  const model = modelNamed(opened.models, shown.collection)
  const create = await opened.journal.inspect((draft) =>
    findOperation(draft, opened.models, String(shown.key), shown.id),
  )
  const written = create?.operation.change.payload
  const reading = await opened.limiter.run('write', () => readRow(opened, model, id, opened.lifetime, written))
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
      opened.now(),
    )
  }
}
