import type { Operation, Write as Receipt } from 'holdfast'
import type { Device } from '../device.js'
import type { Act } from '../scenario.js'
import type { Decision, Write } from '../user.js'
import type { World } from '../world.js'
import { describeWrites } from '../writing.js'

/** What one call returned, and its entries in the user's ledger. */
export interface Cancellable {
  receipt: Receipt
  writes: Write[]
}

/**
 * Cancels one of the running client's writes, whatever has become of it. A cancelled write counts as refused, so the
 * other checks require that it never takes effect, and that it excuses the loss of no other write.
 */
export async function cancelAny(world: World, device: Device, { pick }: Act<'cancel'>): Promise<void> {
  const { user, cancellable } = device
  const { receipt, writes = [] } = cancellable.at(-1 - (pick % cancellable.length)) ?? {}
  const [first] = writes
  if (!receipt || !first || first.state === 'open') return
  world.trace.push(`  cancels ${describeWrites(writes)}`)

  const { state, kind, name, key } = first
  const snapshot = (): string => JSON.stringify([user.rows, user.outbox])
  const before = snapshot()
  // The writes that need a cancelled create go with it, as when it is discarded.
  const drop: Decision = { kind: 'drop', state: 'open', at: world.tick(), name, key, operation: { kind } as Operation }
  if (kind === 'create') user.decisions.push(Object.assign(drop, { operationId: receipt.operationId }))
  for (const write of writes) write.state = 'open'

  let result: boolean | undefined
  const end = (isCancelled: boolean): void => {
    result = isCancelled
    world.trace.push(`  cancel() gives ${isCancelled}`)
    world.require(!isCancelled || state === 'done', 'Cancel', () => `${user.name} has cancelled a write twice`)
    Object.assign(drop, { state: isCancelled ? 'done' : 'refused', endedAt: world.tick() })
    for (const write of writes)
      Object.assign(write, isCancelled ? { state: 'refused', isCancelled, endedAt: world.tick() } : { state })
  }
  const call = receipt.cancel().then(end, (error) => {
    if (error.code !== 'closed') end(false)
    throw error
  })
  world.follow(call)
  await world.rest()
  const isUnchanged = result !== false || device.isDown || snapshot() === before
  world.require(isUnchanged, 'Cancel', () => `${user.name}'s cancel() failed, and changed ${before} to ${snapshot()}`)
}
