import type { Operation, Outbox, Problem } from 'holdfast'
import { rowMadeBy } from './adopting.js'
import type { Choice } from './deciding.js'
import type { Device } from './device.js'
import { type Decision, type Deed, needsDecision } from './user.js'
import type { World } from './world.js'
import { intend } from './writing.js'

/** Makes one decision for a whole row, and enters what it means for each operation in the user's ledger. */
export function settle(world: World, device: Device, problem: Problem, choice: Choice): void {
  const { user } = device
  const state = `${problem.operations.map(({ kind }) => kind)}: ${problem.reason ?? problem.status}`
  world.trace.push(`  ${user.name} settles ${user.names.get(problem.key)} (${state}) with ${choice}`)
  const { settlement, deeds } = interpret(world, device, problem, choice)
  world.follow(device.client.outbox.settle(problem, settlement), deeds)
}

function interpret(
  world: World,
  device: Device,
  problem: Problem,
  choice: Choice,
): { settlement: Parameters<Outbox['settle']>[1]; deeds: Deed[] } {
  const { user } = device
  const { collection, key, operations, contested } = problem
  const name = user.names.get(key) as string
  const troubled = operations.find(needsDecision) as Operation

  function enter(kind: Decision['kind'], operation: Operation, yielded?: string[]): Decision {
    const decision: Decision = { kind, state: 'open', at: world.tick(), name, key, operation, problem, yielded }
    user.decisions.push(Object.assign(decision, { operationId: operation.id }))
    return decision
  }

  if (choice === 'theirs' || choice === 'discard') {
    return { settlement: 'theirs', deeds: operations.map((operation) => enter('drop', operation)) }
  }
  const adopt = choice === 'adopt' ? rowMadeBy(world, user, troubled) : undefined
  if (adopt !== undefined) return { settlement: { adopt }, deeds: [enter('adopt', troubled)] }

  const yields = choice === 'keep-uncontested' || choice === 'merge'
  const insistence = enter('insist', troubled, yields ? contested : undefined)
  // Insisting on a payment also waits for the server, so it may reject although it was carried out.
  const deeds = troubled.kind === 'pay' ? [] : [insistence]
  // For an action, `data` would correct its input and not the row.
  const isAction = !['create', 'update', 'delete'].includes(troubled.kind)
  if (choice !== 'correct' || isAction) return { settlement: yields ? 'keep-uncontested' : 'mine', deeds }

  const [field, token] = [Object(problem.mine).note?.startsWith('bad') ? 'note' : 'title', world.newToken()] as const
  const corrections = intend(world, device, { kind: 'correction', collection, name, key, field, token })
  return { settlement: { data: { [field]: world.typed(token) } }, deeds: [...deeds, ...corrections] }
}
