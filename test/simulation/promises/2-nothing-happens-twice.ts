import type { Effect } from '../api.js'
import type { Device } from '../device.js'
import { tokensIn } from '../item.js'
import type { User } from '../user.js'
import type { World } from '../world.js'

/** No create or action has a second effect, unless the user was told that the outcome is unknown and insisted. */
export function checkNothingHappensTwice(world: World, device: Device, user: User): void {
  // A clock that was set back can hide the age of a key that the server has forgotten.
  if (world.setting.keys && world.keysHaveExpired && device.wasSetBack) return
  // One that was set forward can make a lookup seem late enough to be conclusive.
  if (world.setting.findCreated === 'conclusive' && device.wasSetForward) return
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
  const revivesByStrategy = setting.conflict === 'last-write-wins'
  // Without a live key, a row that someone has deleted looks just like one that was never made.
  // A corrected create has a new key.
  const isCorrected = user.writes.some(
    (write) => write.name === name && write.troubled?.some(({ kind }) => kind === 'create'),
  )
  const looksFirst = setting.ids === 'client' || setting.findCreated === 'conclusive'
  const cannotTell = looksFirst && (!setting.keys || keysHaveExpired || isCorrected)
  return Number(isAuthor) + revivals.length + (revivesByStrategy || cannotTell ? api.deletesOf(name).length : 0)
}
