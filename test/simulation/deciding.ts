import type { Operation } from 'holdfast'
import { rowMadeBy } from './adopting.js'
import type { Device } from './device.js'
import type { Act } from './scenario.js'
import { settle } from './settling.js'
import { type Decision, needsDecision, type Write } from './user.js'
import type { World } from './world.js'
import { intend } from './writing.js'

export type Choice = Act<'decide'>['choice']

/** Decides on a row's problem, or else on an operation that asks for it, or else on one that does not. */
export function decideAny(world: World, device: Device, { pick, choice }: Act<'decide'>): void {
  const { outbox, problems } = device.user
  const problem = problems[pick % problems.length]
  const candidates = outbox.some(needsDecision) ? outbox.filter(needsDecision) : outbox
  const operation = candidates[pick % candidates.length]
  if (problem) settle(world, device, problem, choice)
  else if (operation) decide(world, device, operation, choice)
}

export function decide(world: World, device: Device, operation: Operation, choice: Choice): void {
  const { user } = device
  const { id: operationId, key, kind, status, conflict } = operation
  const name = user.names.get(key) as string
  world.trace.push(`  ${user.name} chooses ${choice} for ${kind} ${name}, which is ${conflict?.reason ?? status}`)

  const { call, meaning, corrections = [] } = carryOut(world, device, operation, choice)
  const decision: Decision = { kind: meaning, state: 'open', at: world.tick(), name, key, operationId, operation }
  user.decisions.push(decision)
  // Insisting on a payment also waits for the server, so it may reject although it was carried out.
  world.follow(call, kind === 'pay' && meaning === 'insist' ? [] : [decision, ...corrections])
}

/** Makes the call that is nearest to the choice, among those that this operation allows. */
function carryOut(
  world: World,
  device: Device,
  operation: Operation,
  choice: Choice,
): { meaning: Decision['kind']; call: Promise<void>; corrections?: Write[] } {
  const { user, client } = device
  const { outbox } = client
  const { id: operationId, key, kind, collection, status } = operation
  const { note } = Object(operation.payload)
  const [name, isConflict] = [user.names.get(key) as string, status === 'conflict']

  if (choice === 'theirs' && isConflict) return { meaning: 'drop', call: outbox.resolve(operation, 'theirs') }
  if (choice === 'theirs' || choice === 'discard') return { meaning: 'drop', call: outbox.discard(operation) }

  const adopt = choice === 'adopt' ? rowMadeBy(world, user, operation) : undefined
  if (adopt !== undefined) return { meaning: 'adopt', call: outbox.resolve(operation, { adopt }) }

  if ((choice === 'correct' || choice === 'merge') && (kind === 'create' || kind === 'update')) {
    const [field, token] = [note?.startsWith('bad') ? 'note' : 'title', world.newToken()] as const
    const data = { [field]: world.typed(token) }
    return {
      meaning: 'insist',
      call: isConflict ? outbox.resolve(operation, { data }) : outbox.retry(operation, data),
      corrections: intend(world, device, {
        kind: 'correction',
        collection,
        name,
        key,
        operationId,
        correctsOnly: operationId,
        field,
        token,
      }),
    }
  }

  const isResolved = choice !== 'retry' && isConflict
  return { meaning: 'insist', call: isResolved ? outbox.resolve(operation, 'mine') : outbox.retry(operation) }
}
