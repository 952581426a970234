import type { User, Write } from '../user.js'
import type { World } from '../world.js'
import { mayBeGivenUp } from './1-nothing-is-lost.js'

/** The operations on a row, or in a lane, reach the server in the order made, whatever the device's clock said. */
export function checkOrder(world: World, user: User): void {
  const { api, setting } = world
  // A write that does not wait for a create that it refers to fails on the device, so the server's history cannot show it.
  for (const { key, kind, error } of user.outbox) {
    // A deleted row that the user brings back may refer to one that they have left deleted.
    if (kind === 'create' && api.deletesOf(user.names.get(key) ?? '').length > 0) continue
    const hasWaited = !error?.message.includes('refers to a row that is not on the server')
    world.require(hasWaited, 'Promise 6', () => `${user.name}'s ${kind} did not wait: ${error?.message}`)
  }
  // A write that joined an earlier operation has that operation's place.
  const placeOf = (write: Write): number =>
    user.writes.findIndex(({ operationId }) => operationId === write.operationId)
  const arrived = user.writes.flatMap((write) => {
    const arrival = write.token && write.state === 'done' && api.arrivalOf(write.token)
    return arrival ? [{ write, rev: arrival.rev, place: placeOf(write) }] : []
  })
  const inOneLine = (one: Write, other: Write): boolean =>
    one.key === other.key || (setting.inOrder && one.collection === 'tasks' && other.collection === 'tasks')

  // An edit that is made while its row's create or update stands rejected corrects that operation, and so takes its place.
  const mayCorrect = ({ kind, troubled = [] }: Write, place: number): boolean =>
    kind === 'update' &&
    troubled.some(
      ({ id, kind, status }) =>
        status === 'permanent-failure' &&
        (kind === 'create' || kind === 'update') &&
        user.writes.slice(0, place).some(({ operationId }) => operationId === id),
    )

  // Settling a row moves a later photo into the rejected operation. An operation does not show its files, so the ledger
  // cannot follow that move as it follows a text.
  const mayHaveMoved = (write: Write, place: number): boolean =>
    write.field === 'photo' &&
    user.isSettled(write) &&
    user.writes.slice(0, place).some(({ key, field }) => key === write.key && field === 'photo')

  // A delete drops its row's unsent create or rejected edit. Cancelling it queues those again, at the end of their lane.
  const wasRequeued = (write: Write, overtaker: Write): boolean =>
    user.writes.some(
      ({ kind, key, at, isCancelled, endedAt = 0 }) =>
        kind === 'delete' && key === write.key && isCancelled && at > write.at && endedAt > overtaker.at,
    )

  for (const first of arrived) {
    const overtaker = arrived.find(
      ({ write, rev, place }) =>
        place > first.place &&
        rev < first.rev &&
        inOneLine(write, first.write) &&
        !mayCorrect(write, first.place) &&
        !mayHaveMoved(write, first.place),
    )
    // A request that the user has given up on may still arrive, at any time.
    const isInOrder = !overtaker || mayBeGivenUp(world, user, first.write) || wasRequeued(first.write, overtaker.write)
    world.require(
      isInOrder,
      'Promise 6',
      () => `${user.name}'s ${overtaker?.write.token} overtook ${first.write.token}`,
    )
  }
}
