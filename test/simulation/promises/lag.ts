import { isDeepStrictEqual } from 'node:util'
import type { Effect } from '../api.js'
import { holds } from '../item.js'
import type { User, Write } from '../user.js'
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
  if ([hasDeletedInVain, hasCrossedAction, hasCrossedOnField].some((isSo) => isSo(world, user, old, shownSince)))
    return true
  return world.api
    .effectsOn(old.row.name)
    .filter(({ by, rev }) => by === user.name && rev > old.rev && rev < shownSince)
    .some(({ kind }) => !world.checksVersions || kind === 'tag' || kind === 'pay')
}

/** A delete of a row that is already gone gets 404, whatever version it names, and leaves no effect in the history. */
function hasDeletedInVain({ api, network }: World, user: User, old: Effect, shownSince: number): boolean {
  const deletion = api.deletesOf(old.row.name).find(({ rev, row }) => rev > old.rev && row.id === old.row.id)
  if (!deletion) return false
  return network.sent
    .filter(
      ({ by, method, path }) => by === user.name && method === 'DELETE' && path === `/${old.collection}/${old.row.id}`,
    )
    .some(({ rev }) => rev > deletion.rev && rev <= shownSince)
}

/** A copy that arrives while an action is unanswered may already hold its effect, even if the request is in fact late. */
function hasCrossedAction({ network }: World, user: User, old: Effect, shownSince: number): boolean {
  return network.sent
    .filter(({ by, path }) => by === user.name && path === `/${old.collection}/${old.row.id}/tag`)
    .some(({ isDoubtful, rev }) => isDoubtful && rev === shownSince)
}

/**
 * The same goes for any write that the server does not check, if the copy has someone else's change to the same field.
 * The write may have been applied first, and a repeat may only have got the first attempt's answer.
 */
function hasCrossedOnField(world: World, user: User, old: Effect, shownSince: number): boolean {
  const { api, network } = world
  const wasUnanswered = ({ token = '' }: Write): boolean =>
    (api.arrivalOf(token)?.rev ?? -1) >= shownSince &&
    network.sent.some(({ isDoubtful, rev, body }) => isDoubtful && rev <= shownSince && holds(body, token))
  const wasChangedByOthers = ({ field = 'title', rev: seen = -1 }: Write): boolean =>
    api
      .effectsOn(old.row.name)
      .filter(({ by, rev }) => by !== user.name && rev > seen && rev <= old.rev)
      .some(({ row, before }) => !isDeepStrictEqual(row[field], before?.[field]))
  return user.writes
    .filter(({ name, field }) => name === old.row.name && (field === 'tags' || !world.checksVersions))
    .some((write) => wasUnanswered(write) && wasChangedByOthers(write))
}
