import { isDeepStrictEqual } from 'node:util'
import type { Row } from 'holdfast'
import type { Effect } from '../api.js'
import { SHOWN } from '../app.js'
import { type Item, isOrdered } from '../item.js'
import { mayBeHiddenByCascade } from '../relations/cascades.js'
import type { User } from '../user.js'
import type { World } from '../world.js'
import { isUnrecognisablyOld } from './lag.js'

const placeOf = ({ collection, row }: Effect): string => `${collection}/${row.id}`

/** For every emission of a live query, however brief: no row is older than one that this database has held. */
export function checkEmission(world: World, user: User, rows: Row<Item>[]): void {
  for (const { data, sync } of rows) {
    const effect = world.api.history[data.rev ?? -1]
    if (!effect) continue
    if (!user.shownSince.has(effect.rev)) user.shownSince.set(effect.rev, world.api.history.length)
    world.require(
      effect.account === user.account,
      'Promise 4',
      () => `${user.name} sees ${effect.account}'s ${data.name}`,
    )

    const later = world.api.effectsOn(data.name).filter(({ rev }) => rev > effect.rev)
    // An edit of a deleted row shows on the copy that it was made on, and so does the row that it makes again.
    const isOwnCreate = ({ kind, by }: Effect): boolean => by === user.name && kind === 'create'
    const isRemnant =
      later.some(({ kind }) => kind === 'delete') && (sync.status !== 'confirmed' || later.some(isOwnCreate))
    const newest = user.newest.get(placeOf(effect)) ?? -1
    const describe = (): string => `${user.name} sees ${data.name} go back from revision ${newest} to ${effect.rev}`
    const isExcused = (): boolean =>
      isRemnant ||
      hasSameValues(world, effect, newest) ||
      isUnrecognisablyOld(world, user, effect.rev) ||
      (sync.status !== 'confirmed' && mayShowOwnBase(world, user, data))
    world.require(effect.rev >= newest || isExcused(), 'Promise 4', describe)
    user.newest.set(placeOf(effect), Math.max(newest, effect.rev))
  }
}

/** After a write that changes no value and is answered without the row, a lagging read looks just like its result. */
function hasSameValues({ api }: World, { row }: Effect, newest: number): boolean {
  const valuesOf = (item: object | undefined): object => ({ ...item, rev: 0, version: 0, etag: 0 })
  return api.lagMs > 0 && isDeepStrictEqual(valuesOf(row), valuesOf(api.history[newest]?.row))
}

/**
 * An edit whose mix with a later copy would fail the schema is shown on the copy that it was made on. Under 'rollback',
 * the mix may also be with a rejected edit that was hidden then, and is now being sent again.
 */
export function mayShowOwnBase({ api, setting }: World, user: User, { name, rev = -1 }: Item): boolean {
  const later = api.effectsOn(name).filter((effect) => effect.rev > rev)
  const writes = user.writes.filter((write) => write.name === name)
  const hidden = writes.filter(({ operationId = '' }) => user.questioned.has(operationId)).map(({ move }) => move)
  const unseen = [undefined, ...(setting.whenRejected === 'rollback' ? hidden : [])]
  return writes.some(({ move }) =>
    later.some(({ row }) => unseen.some((earlier) => !isOrdered({ ...row, ...earlier, ...move }))),
  )
}

/** A row leaves the screen only because it was deleted. From then on, no older copy may bring it back. */
export function checkVanishedRows(world: World, user: User): void {
  const visible = SHOWN.flatMap((collection) => user.rows[collection].map(({ id }) => `${collection}/${id}`))
  for (const [place, newest] of user.newest) {
    const { kind, row } = world.api.history[newest] as Effect
    const isQueued = user.outbox.some(({ key }) => user.names.get(key) === row.name)
    if (kind === 'delete' || visible.includes(place) || isQueued || user.unguarded.has(row.name)) continue
    if (mayBeHiddenByCascade(world, user, world.api.history[newest] as Effect) === 'queued') continue
    const deletion = world.api.deletesOf(row.name).find((effect) => effect.rev > newest && placeOf(effect) === place)
    world.require(
      deletion ||
        mayBeHiddenByCascade(world, user, world.api.history[newest] as Effect) ||
        mayHaveMovedBack(world, user, row.name),
      'Promise 4',
      () => `${user.name} no longer sees ${row.name}, which nobody has deleted`,
    )
    if (deletion) user.newest.set(place, deletion.rev)
  }
}

/** A lagging read that cannot be told from news may put a row back below a parent that the user has deleted. */
function mayHaveMovedBack(world: World, user: User, name: string): boolean {
  return world.api
    .effectsOn(name)
    .some((old) => isUnrecognisablyOld(world, user, old.rev) && mayBeHiddenByCascade(world, user, old))
}

/** Nothing of one account is sent as another, or queued for it. */
export function checkAccounts(world: World, user: User): void {
  const strangers = world.users.filter((other) => other.account !== user.account)
  for (const write of user.writes) {
    const { token } = write
    const account = token && world.api.arrivalOf(token)?.account
    const isAtHome = (!account || account === user.account) && !strangers.some((other) => other.carrierOf(write))
    world.require(isAtHome, 'Promise 4', () => `${user.name}'s ${token} has reached another account`)
  }
}
