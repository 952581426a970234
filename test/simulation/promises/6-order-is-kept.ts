import type { User, Write } from '../user.js'
import type { World } from '../world.js'
import { mayBeGivenUp } from './1-nothing-is-lost.js'

/** The operations on a row, or in a lane, reach the server in the order made, whatever the device's clock said. */
export function checkOrder(world: World, user: User): void {
  const { api, setting } = world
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

  for (const first of arrived) {
    const overtaker = arrived.find(
      ({ write, rev, place }) =>
        place > first.place && rev < first.rev && inOneLine(write, first.write) && !mayCorrect(write, first.place),
    )
    // A request that the user has given up on may still arrive, at any time.
    const isInOrder = !overtaker || mayBeGivenUp(world, user, first.write)
    world.require(
      isInOrder,
      'Promise 6',
      () => `${user.name}'s ${overtaker?.write.token} overtook ${first.write.token}`,
    )
  }
}
