import type { User } from '../user.js'
import type { World } from '../world.js'

/**
 * Whether a lagging read of this revision could not be told from news. That is so if the device had never held it when
 * it made a later write to the row, and the server took that write without checking its version.
 */
export function isUnrecognisablyOld(world: World, user: User, rev: number | undefined): boolean {
  const old = world.api.history[rev ?? -1]
  if (!old || world.api.lagMs === 0) return false
  // The client has only its database and the device's clock by which to tell how recent its write is.
  if (user.unguarded.has(old.row.name)) return true
  const shownSince = user.shownSince.get(old.rev) ?? Number.POSITIVE_INFINITY
  return world.api
    .effectsOn(old.row.name)
    .filter(({ by, rev }) => by === user.name && rev > old.rev && rev < shownSince)
    .some(({ kind }) => !world.checksVersions || kind === 'tag' || kind === 'pay')
}
