import type { Key } from 'holdfast'
import { SHOWN } from '../app.js'
import { mayBeGivenUp } from '../promises/1-nothing-is-lost.js'
import type { User } from '../user.js'
import type { World } from '../world.js'
import { refsIn } from './declarations.js'

/**
 * No row without unsent changes refers to one that a delete has taken off the screen, whether that delete is queued or
 * done. `checkScreen` and `checkVanishedRows` require the converse, that every other row stays.
 */
export function checkDeleteRules(world: World, user: User): void {
  if (!world.setting.relations) return
  const { api } = world
  const visible = new Set(SHOWN.flatMap((collection) => user.rows[collection].map(({ key }) => key)))

  function isGone(key: Key | undefined): boolean {
    const last = key && !visible.has(key) && user.lastShown.get(key)
    if (!last) return false
    if (user.outbox.some((operation) => operation.key === key))
      return user.outbox.findLast((operation) => operation.key === key)?.kind === 'delete'
    const latest = api.effectsOn(last.data.name).findLast(({ row }) => row.id === last.id)
    // A hidden row may have been pulled since it was shown, so its parents are known only if it has not changed.
    const isCurrent = latest?.rev === last.data.rev
    return latest?.kind === 'delete' || (isCurrent && [last.data.projectId, last.data.parentId].some(isGone))
  }

  for (const { data } of user.rows.tasks.filter(({ sync }) => sync.status === 'confirmed')) {
    const [, gone] = refsIn(data).find(([, key]) => isGone(key)) ?? []
    const describe = (): string =>
      `${user.name} sees ${data.name}, which refers to the deleted ${user.names.get(gone ?? '')}`
    // After the clock was set, a lagging read from before the delete is believed.
    const isBelieved = api.lagMs > 0 && user.unguarded.has(user.names.get(gone ?? '') ?? '')
    world.require(!gone || isBelieved, 'Delete rules', describe)
  }
}

/** A user's delete does not take a row with it before their earlier writes to that row, such as a move, have arrived. */
export function checkDeletesWait(world: World, user: User): void {
  for (const { kind, row, rev, cause } of world.api.history) {
    if (kind !== 'delete' || cause?.by !== user.name) continue
    const deletes = user.writes.filter(
      (write) => write.kind === 'delete' && write.name === cause.row.name && write.state !== 'refused',
    )
    const earlier = user.writes.filter(
      ({ name, state, at, ancestors }) =>
        name === row.name &&
        state === 'done' &&
        ancestors?.includes(cause.row.name) &&
        deletes.every((each) => at < each.at),
    )
    for (const write of earlier) {
      const hasArrived = !write.token || (world.api.arrivalOf(write.token)?.rev ?? rev) < rev
      const describe = (): string => `${user.name}'s delete of ${cause.row.name} overtook ${write.token} on ${row.name}`
      world.require(hasArrived || mayBeGivenUp(world, user, write), 'Delete rules', describe)
    }
  }
}
