import type { Effect } from '../api.js'
import { tokensIn } from '../app.js'
import type { Device } from '../device.js'
import type { User } from '../user.js'
import type { World } from '../world.js'

/** No create or action has a second effect, unless the user was told that the outcome is unknown and insisted. */
export function checkNothingHappensTwice(world: World, device: Device, user: User): void {
  // A clock that was set back can hide the age of a key that the server has forgotten.
  if (world.setting.keys && world.keysHaveExpired && device.wasSetBack) return
  const effects = world.api.history.filter(({ by, kind }) => by === user.name && kind !== 'update' && kind !== 'delete')
  const subjectOf = ({ kind, row }: Effect): unknown => (kind === 'create' ? row.name : row.tags.at(-1))

  for (const effect of effects) {
    const { kind, row } = effect
    const times = effects.filter((other) => subjectOf(other) === subjectOf(effect)).length
    const insisted = user
      .decided('insist')
      .filter(({ operation }) => operation?.conflict?.reason === 'outcome-unknown' && operation.kind === kind)
      .filter(({ name, operation }) => [name, ...tokensIn(operation?.payload)].includes(subjectOf(effect) as string))
    const allowed = insisted.length + (kind === 'create' ? createsAllowed(world, user, row.name) : 1)
    world.require(times <= allowed, 'Promise 2', () => `${user.name}'s ${kind} of ${row.name} has ${times} effects`)
  }
}

function createsAllowed({ api, setting, keysHaveExpired }: World, user: User, name: string): number {
  const isAuthor = user.writes.some((write) => write.kind === 'create' && write.name === name)
  const revivals = user
    .decided('insist')
    .filter((each) => each.name === name && each.operation?.conflict?.reason === 'deleted')
  const revivesByStrategy = setting.versions && setting.conflict === 'last-write-wins'
  // Without a live key, a row that someone has deleted looks just like one that was never made.
  const cannotTell = setting.ids === 'client' && (!setting.keys || keysHaveExpired || user.hasFailedOn(name))
  return Number(isAuthor) + revivals.length + (revivesByStrategy || cannotTell ? api.deletesOf(name).length : 0)
}

/** Where the server checks versions, a write replaces only what its user had seen when they last stood by it. */
export function checkNothingIsOverwritten(world: World, user: User): void {
  const { versions, conflict } = world.setting
  if ((versions !== 'etag' && versions !== 'field') || conflict === 'last-write-wins' || conflict === 'replay') return

  for (const { by, kind, row, before } of world.api.history) {
    if (by !== user.name || !before) continue
    const kept = kind === 'delete' ? [] : tokensIn(row)
    const brought = kept.filter((token) => !tokensIn(before).includes(token))
    const writes = user.writes.filter((write) =>
      kind === 'delete' ? write.kind === 'delete' && write.name === row.name : brought.includes(write.token ?? ''),
    )
    if (writes.some(({ isBlind }) => isBlind)) continue
    const insisted = user.decided('insist').filter(({ name, operation }) => name === row.name && operation?.conflict)
    const consentAt = Math.max(...[...writes, ...insisted].map(({ at }) => at))
    for (const token of tokensIn(before).filter((token) => !kept.includes(token))) {
      const isSeen = (user.seenAt.get(token) ?? Number.POSITIVE_INFINITY) <= consentAt
      // The user's correction of one operation does not outrank their own operations behind it.
      const isOwnCorrection = user.writes.some((write) => write.kind === 'correction' && write.token === token)
      world.require(
        isSeen || isOwnCorrection,
        'Promise 2',
        () => `${user.name}'s ${kind} of ${row.name} overwrote ${token} unasked`,
      )
    }
  }
}
