import type { Effect } from '../api.js'
import { tokensIn } from '../item.js'
import type { User, Write } from '../user.js'
import type { World } from '../world.js'

/** A write replaces only what its user had seen when they last stood by it. */
export function checkNothingIsOverwritten(world: World, user: User): void {
  const { conflict } = world.setting
  for (const effect of world.api.history) {
    const { by, kind, row, before } = effect
    if (by !== user.name || !before) continue
    const fail = (isSo: unknown, what: string): void =>
      world.require(isSo, 'Promise 2', () => `${user.name}'s ${kind} of ${row.name} ${what}`)

    // Without versions, a PUT may be built on a lagging read from before someone made the row again.
    const isOldValue = world.api
      .effectsOn(row.name)
      .some((old) => old.rev < effect.rev && old.row.origin === row.origin)
    fail(
      row.origin === before.origin || (!world.checksVersions && isOldValue),
      'erased a field that the app does not know',
    )
    if (conflict === 'last-write-wins' || conflict === 'replay') continue
    const kept = kind === 'delete' ? [] : tokensIn(row)
    for (const token of tokensIn(before).filter((token) => !kept.includes(token))) {
      fail(mayReplace(world, user, effect, token), `overwrote ${token} unasked`)
    }
  }
}

function mayReplace(world: World, user: User, { kind, row, before }: Effect, token: string): boolean {
  const brought = tokensIn(row).filter((each) => !tokensIn(before).includes(each))
  const removesPhoto = ({ field, token, name }: Write): boolean =>
    field === 'photo' && !token && name === row.name && !row.photo
  const writes = user.writes.filter((write) =>
    kind === 'delete'
      ? write.kind === 'delete' && write.name === row.name
      : brought.includes(write.token ?? '') || removesPhoto(write),
  )
  const seenAt = user.seenAt.get(token) ?? Number.POSITIVE_INFINITY
  const own = user.writes.find((write) => write.token === token)
  const hasInsisted = user
    .decided('insist')
    .some(({ name, operation, yielded, at }) => name === row.name && operation?.conflict && !yielded && seenAt <= at)

  const allows = ({ at, rowSeenAt, isBlind }: Write): boolean => {
    // A write by key is made on the row as stored, which behind a stalled disk is ahead of the screen.
    if (rowSeenAt === undefined) return seenAt <= at || !!isBlind || !world.checksVersions
    // Without versions, only what the device had stored can be protected.
    return seenAt <= (own ? at : rowSeenAt) || (!world.checksVersions && seenAt > at)
  }
  // Without versions, a request that arrives late, or twice, overwrites whatever is there.
  const isLate = !world.checksVersions && (writes.length === 0 || !!own)
  // An edit of a rejected row is sent in the rejected operation's place, and again after the edits between them.
  // Settling the row does the same in a lane, where each operation keeps its place.
  const isSentAgain =
    !!own?.troubled?.some(({ status }) => status === 'permanent-failure') ||
    (!!own && world.setting.inOrder && user.isSettled(own))
  // The user may have chosen to replace the value in an earlier write, which a later one has joined.
  const joined = user.writes.filter((earlier) =>
    writes.some(({ operationId, field }) => earlier.operationId === operationId && earlier.field === field),
  )
  return (
    hasInsisted ||
    isLate ||
    isSentAgain ||
    (kind === 'delete' && !world.checksVersions && cameWithOwnWrite(world, user, token)) ||
    joined.some(allows) ||
    writes.some((write) => standsBehind(write, own))
  )
}

/** Whether the device first saw the value in the result of its own write, where it may as well be that write's effect. */
function cameWithOwnWrite({ api }: World, user: User, token: string): boolean {
  const arrival = api.arrivalOf(token)
  const effects = arrival ? api.effectsOn(arrival.row.name) : []
  return effects.find(({ rev }) => rev >= (arrival?.rev ?? 0) && user.shownSince.has(rev))?.by === user.name
}

/** `retry` and `resolve` correct one operation, and those that were queued behind it still apply. `settle` does not. */
function standsBehind(write: Write, correction: Write | undefined): boolean {
  return correction?.kind === 'correction' && !!correction.correctsOnly && write.operationId !== correction.correctsOnly
}

/** Where the server checks versions, the client knows the row that its write will make, and sends no invalid one. */
export function checkNoInvalidMixIsSent(world: World, user: User): void {
  if (!world.checksVersions) return
  for (const { name } of world.api.disordered.filter(({ by }) => by === user.name)) {
    world.require(false, 'Writes fit the schema', () => `${user.name} sent ${name} with its start after its end`)
  }
}
