import type { Effect, ServerItem } from '../api.js'
import { isUnmade, mayBeGivenUp } from '../promises/1-nothing-is-lost.js'
import type { User, Write } from '../user.js'
import type { World } from '../world.js'
import { nameOfId } from './cascades.js'
import { partsOf } from './parts.js'

const serverParts = (world: World, user: User, row: ServerItem | undefined): Map<string, string> =>
  partsOf(row ?? {}, (id) => nameOfId(world, user.account, 'labels', id))

/**
 * Where the server checks versions, an update changes only the parts that its user has changed, and each only once. So
 * no member is lost unless somebody removed it, and none that was removed returns.
 */
export function checkPartsAreKept(world: World, user: User): void {
  if (!world.mergesParts || !world.checksVersions) return
  const times = new Map<string, number>()
  for (const effect of world.api.history.filter(({ by, kind }) => by === user.name && kind === 'update')) {
    const { name } = effect.row
    const [before, after] = [serverParts(world, user, effect.before), serverParts(world, user, effect.row)]
    for (const part of new Set([...before.keys(), ...after.keys()])) {
      const value = after.get(part)
      if (before.get(part) === value) continue
      const change = `${name}.${part}=${value}`
      times.set(change, (times.get(change) ?? 0) + 1)
      const asked = user.writes.filter(
        (write) =>
          write.name === name && write.state !== 'refused' && write.part?.name === part && write.part.value === value,
      ).length
      const isAllowed =
        (times.get(change) as number) <= asked ||
        (asked > 0 && mayRepeat(world, user, effect)) ||
        mayRestore(world, user, name) ||
        (value === undefined && wasHiddenByDelete(user, name, part))
      world.require(isAllowed, 'Merged fields', () => `${user.name} made ${change} unasked, in revision ${effect.rev}`)
    }
  }
}

/** A label whose delete is queued is not shown on its tasks, so a task's labels that are saved meanwhile lack it. */
function wasHiddenByDelete(user: User, name: string, part: string): boolean {
  return user.writes
    .filter((remove) => remove.kind === 'delete' && part === `labelIds/${remove.name}`)
    .some((remove) =>
      user.writes.some(
        ({ name: edited, field, at, rowSeenAt = at }) =>
          edited === name &&
          field === 'labelIds' &&
          at > remove.at &&
          !(remove.isCancelled && rowSeenAt > (remove.endedAt ?? 0)),
      ),
    )
}

/** Without an answer or a live key, a change that somebody has undone looks like one that never arrived. */
function mayRepeat({ network, setting, keysHaveExpired }: World, user: User, { row, rev }: Effect): boolean {
  if (setting.keys === 'header' && !keysHaveExpired) return false
  return network.sent.some(
    (sent) => sent.by === user.name && sent.isDoubtful && sent.rev < rev && sent.path.endsWith(`/${row.id}`),
  )
}

/** A user who brings a deleted row back asks for all of it. If somebody has done so first, their create becomes an update. */
function mayRestore({ api, setting }: World, user: User, name: string): boolean {
  const hasInsisted =
    setting.conflict === 'last-write-wins' || user.decided('insist').some((each) => each.name === name)
  return hasInsisted && setting.ids === 'client' && api.deletesOf(name).length > 0
}

/** The user's last change of each part shows while it is queued, and is on the server once it has left the outbox. */
export function checkParts(world: World, user: User): void {
  if (!world.mergesParts) return
  for (const write of user.writes) {
    const { part, name, key, state } = write
    if (
      !part ||
      part.isRepeat ||
      state !== 'done' ||
      mayBeGivenUp(world, user, write) ||
      hasLostLabel(world, user, write)
    )
      continue
    const fail = (isSo: unknown, what: string): void =>
      world.require(isSo, 'Merged fields', () => `${user.name}'s ${name}.${part.name}=${part.value} ${what}`)
    const valueIn = (row: ServerItem | undefined): unknown => serverParts(world, user, row).get(part.name)
    const effects = world.api.effectsOn(name).filter(({ rev }) => rev >= (write.rev ?? 0))
    const isContested = effects.some(
      // Someone who brings a deleted row back sets all of its parts.
      ({ kind, by, rev, row, before }) =>
        by !== user.name && rev !== write.rev && (kind === 'create' || valueIn(row) !== valueIn(before)),
    )

    const queue = user.outbox.filter((operation) => operation.key === key)
    if (queue.length === 0) {
      fail(
        effects.some(({ row }) => valueIn(row) === part.value),
        'is lost',
      )
      // Without versions, a request that arrives late overwrites whatever is there.
      // A row that is gone has no parts. One that the user has made twice shares its name with its twin.
      const isOneLiveRow =
        effects.at(-1)?.kind !== 'delete' &&
        world.api.effectsOn(name).filter(({ kind }) => kind === 'create').length <= 1 + world.api.deletesOf(name).length
      if (world.checksVersions && !isContested && isOneLiveRow)
        fail(valueIn(effects.at(-1)?.row) === part.value, 'was undone')
    }
    const shown = user.rows.tasks.find((row) => row.key === key)
    const isRolledBack =
      world.setting.whenRejected === 'rollback' && queue.some(({ status }) => status === 'permanent-failure')
    if (shown && user.carrierOf(write) && !isRolledBack && !isContested)
      fail(
        partsOf(shown.data, (label) => user.names.get(label as string)).get(part.name) === part.value,
        'does not show',
      )
  }
}

function hasLostLabel(world: World, user: User, write: Write): boolean {
  return write.field === 'labelIds' && !!write.labels?.some((label) => isUnmade(world, user, write, label))
}
