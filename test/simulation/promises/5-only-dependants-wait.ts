import type { Operation } from 'holdfast'
import { hasReferred, isReachedByDelete } from '../relations/cascades.js'
import type { User } from '../user.js'
import type { World } from '../world.js'

/** An operation waits only for one that it depends on. That all others do get sent is checked whenever faults end. */
export function checkBlockers(world: World, user: User): void {
  for (const operation of user.outbox.filter(({ blockedBy }) => blockedBy)) {
    const blocker = user.outbox.find(({ id }) => id === operation.blockedBy)
    const describe = (): string => `${user.name}'s ${JSON.stringify(operation)} waits for ${JSON.stringify(blocker)}`
    world.require(blocker && dependsOn(world, user, operation, blocker), 'Promise 5', describe)
  }
}

function dependsOn(world: World, user: User, operation: Operation, blocker: Operation): boolean {
  const { api, setting, users } = world
  const [own, other] = [operation, blocker].map(({ key }) => user.names.get(key) ?? '') as [string, string]
  const isEarlier = user.outbox.indexOf(blocker) < user.outbox.indexOf(operation)
  const sharesLane = setting.inOrder && operation.collection === 'tasks' && blocker.collection === 'tasks'
  const refersTo = (from: Operation, to: Operation): boolean =>
    hasReferred(world, user.names.get(from.key), user.names.get(to.key)) ||
    users.some(({ writes }) =>
      writes.some(
        ({ name, project, parent, labels = [] }) =>
          name === user.names.get(from.key) && [project, parent, ...labels].includes(user.names.get(to.key) ?? ''),
      ),
    )
  return (
    (isEarlier && (blocker.key === operation.key || sharesLane)) ||
    (blocker.kind === 'create' && refersTo(operation, blocker)) ||
    // An edit of a deleted row may make it again, under a new id.
    (isEarlier && refersTo(operation, blocker) && api.deletesOf(other).length > 0) ||
    (isEarlier && operation.kind === 'delete' && (refersTo(blocker, operation) || isReachedByDelete(world, other, own)))
  )
}
