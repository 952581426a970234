import type { Operation, Row } from 'holdfast'
import type { Effect, ServerItem } from '../api.js'
import { SHOWN, type Shown } from '../app.js'
import { holds, type Item, isOrdered, TEXTS, tokenOf } from '../item.js'
import { needsDecision, type User, type Write } from '../user.js'
import type { World } from '../world.js'
import { mayBeGivenUp } from './1-nothing-is-lost.js'
import { isUnrecognisablyOld } from './lag.js'

/** Each row is a copy that the server once had, with the user's later and unconfirmed writes on it. */
export function checkScreen(world: World, user: User): void {
  const shown = user.outbox.filter((operation) => isOptimistic(world, user, operation))
  for (const row of SHOWN.flatMap((collection) => user.rows[collection])) {
    const problem = problemWith(
      world,
      user,
      row,
      shown.filter(({ key }) => key === row.key),
    )
    world.require(!problem, 'Promise 3', () => `${user.name} sees ${JSON.stringify(row)}, which ${problem}`)
  }

  for (const { key, kind, collection } of shown) {
    const name = user.names.get(key) ?? ''
    const isVisible = user.rows[collection as Shown].some((row) => row.key === key)
    const isDeleted = shown.some((other) => other.key === key && other.kind === 'delete')
    const isRolledBack = user.outbox.some(
      (other) => other.key === key && other.kind === 'create' && !shown.includes(other),
    )
    // An edit of a row that is gone from the server stays on screen, whatever else is queued.
    if (isRolledBack || (isDeleted && world.api.deletesOf(name).length > 0)) continue
    world.require(isVisible !== isDeleted, 'Promise 3', () => `${user.name} does not see the ${kind} of ${name}`)
  }

  for (const { key, kind, collection, status } of user.outbox.filter(needsDecision)) {
    // A send-only collection shows no rows. `whenRejected: 'rollback'` asks for the server's copy, and there may be none.
    const isRolledBack = status === 'permanent-failure' && world.setting.whenRejected === 'rollback'
    const hasNoCopy = kind === 'create' || world.api.deletesOf(user.names.get(key) ?? '').length > 0
    const isCreateRolledBack = user.outbox.some(
      (other) => other.key === key && other.kind === 'create' && !shown.includes(other),
    )
    if (collection === 'logs' || (isRolledBack && hasNoCopy) || isCreateRolledBack) continue
    const isVisible = user.rows[collection as Shown].some((row) => row.key === key)
    world.require(
      isVisible,
      'Promise 3',
      () => `${user.name} does not see ${user.names.get(key)}, whose ${kind} needs a decision`,
    )
  }
}

function isOptimistic({ setting }: World, user: User, { collection, key, kind, status }: Operation): boolean {
  if (collection === 'logs' || kind === 'pay') return false
  if (kind === 'delete') return !user.outbox.some((other) => other.key === key && needsDecision(other))
  return status !== 'permanent-failure' || setting.whenRejected === 'keep'
}

function problemWith(world: World, user: User, row: Row<Item>, operations: Operation[]): string | undefined {
  const { key, id, data, sync } = row
  const { api } = world
  const isQueued = user.outbox.some((operation) => operation.key === key)
  if (isQueued === (sync.status === 'confirmed')) return 'has the wrong status'
  if (!isOrdered(data)) return 'fails the schema'
  if (isEcho(world, user, row)) return 'is the echo of a create that is under way'

  const created = api.effectsOn(data.name).find((effect) => effect.row.id === id)
  const copy: ServerItem | undefined = (data.rev === undefined ? created : api.history[data.rev])?.row
  if (copy && copy.name !== data.name) return 'is not the row that its revision names'
  if (!copy && !operations.some(({ kind }) => kind === 'create')) return 'the server never had'
  const mix = Object.assign({}, copy, ...operations.map(({ payload }) => payload))
  if (!isOrdered(mix)) return lacksLastEdit(data, operations) ? 'lacks the last edit' : undefined
  // What is left of a deleted row is the base that the user's operation was made on, which may hold earlier edits.
  const isRemnant = api.deletesOf(data.name).some(({ rev }) => rev > (data.rev ?? -1))
  const confirmed = copy ? confirmedSince(world, user, copy) : []
  const isOld = isUnrecognisablyOld(world, user, data.rev)
  const certain = confirmed.filter(
    (write) => !isOld && !mayBeGivenUp(world, user, write) && !arrivedAgainLate(world, user, write, data),
  )

  for (const field of TEXTS) {
    const queued = operations.map(({ payload }) => tokenOf(Object(payload)[field])).findLast(Boolean)
    const last = certain.findLast((write) => write.field === field)
    const later = confirmed.slice(last ? confirmed.indexOf(last) : 0).filter((write) => write.field === field)
    const restored = restorations(world, user, data)
      .filter(({ row, before }) => row[field] !== before?.[field])
      .map(({ row }) => row[field])
      .filter((token) => !user.writes.some((write) => write.token === token))
    const possible = queued
      ? [queued]
      : [
          ...(last ? [] : [copy?.[field], ...restored]),
          ...[...later, ...undoneInDoubt(world, user, copy, field)].map(({ token }) => token),
        ]
    if (!possible.includes(tokenOf(data[field])) && (queued || !isRemnant))
      return `should have the ${field} ${possible}`
  }
  if (isRemnant) return undefined

  const isUntouched =
    !isQueued && !api.effectsOn(data.name).some(({ by, rev }) => by === user.name && rev > (data.rev ?? -1))
  if (isUntouched && (data.start !== copy?.start || data.end !== copy?.end)) return 'has the wrong start or end'

  // A user who insists on an action whose outcome is unknown has asked for it a second time.
  const isRepeated = user
    .decided('insist')
    .some(({ name, operation }) => name === data.name && operation?.conflict?.reason === 'outcome-unknown')
  if (
    !isRepeated &&
    new Set(data.tags).size < data.tags.length &&
    new Set(copy?.tags).size === (copy?.tags.length ?? 0)
  )
    return 'shows an action twice'
  // An action that may have been applied is not replayed on tags that have changed since, as it may be among them.
  const inDoubt = operations
    .filter(({ id }) => user.questioned.has(id) && !!copy?.tags.length)
    .map(({ payload }) => Object(payload).token)
  const actions = operations.filter(({ payload }) => Object(payload).token)
  const isSure = (token: unknown): boolean =>
    !inDoubt.includes(token) && !confirmed.some((write) => write.token === token && !certain.includes(write))
  const restored = restorations(world, user, data).findLast(({ row, before }) => `${row.tags}` !== `${before?.tags}`)
    ?.row.tags
  const tags = [
    ...(operations.map(({ payload }) => Object(payload).tags).findLast(Boolean) ?? restored ?? copy?.tags ?? []),
    ...certain
      .filter(({ field, token = '' }) => field === 'tags' && !restored?.includes(token))
      .map(({ token }) => token),
    ...actions.map(({ payload }) => Object(payload).token),
  ]
  if (String(data.tags.filter(isSure)) !== String(tags.filter(isSure))) return `should have the tags [${tags}]`

  const queued = operations.map(({ payload }) => Object(payload).projectId).findLast(Boolean)
  const stored = user.rows.projects.find(({ id }) => id !== undefined && id === copy?.projectId)?.key
  const projectKey = queued ?? (confirmed.length === 0 ? stored : undefined)
  return projectKey && projectKey !== data.projectId ? 'refers to the wrong project' : undefined
}

/**
 * The user's updates since the shown revision, if they have chosen to bring this row back. When someone else has done so
 * first, their create becomes an update of every field, also of those that they never edited.
 */
function restorations({ api }: World, user: User, { name, rev = -1 }: Item): Effect[] {
  if (api.deletesOf(name).length === 0) return []
  return api.effectsOn(name).filter((effect) => effect.by === user.name && effect.kind === 'update' && effect.rev > rev)
}

/**
 * The writes whose answer was lost, and whose value someone else has since replaced with the one before. Without versions,
 * that copy looks like a lagging read from before the write, so the write shows for a while after its repeat is answered.
 */
function undoneInDoubt(
  { api, network, checksVersions }: World,
  user: User,
  copy: ServerItem | undefined,
  field: (typeof TEXTS)[number],
): Write[] {
  if (checksVersions || !copy) return []
  return user.writes.filter(
    ({ name, field: written, token = '' }) =>
      name === copy.name &&
      written === field &&
      network.doubtful.has(token) &&
      api.arrivalOf(token)?.before?.[field] === copy[field],
  )
}

/** If the edits and the copy together fail the schema, the row shows the last edit on the copy that it was made on. */
function lacksLastEdit(data: Item, operations: Operation[]): boolean {
  const payload = operations.map((each) => Object(each.payload)).findLast((each) => Object.keys(each).length > 0)
  return TEXTS.some((field) => payload[field] && payload[field] !== data[field])
}

/** The user's writes that reached this row after the copy, and have left the outbox. They must not flicker away. */
function confirmedSince({ api }: World, user: User, copy: ServerItem): Write[] {
  // A user who insists may bring a value a second time.
  const revOf = ({ token = '' }: Write): number =>
    api.effectsOn(copy.name).findLast((effect) => effect.by === user.name && brings(effect, token))?.rev ?? -1
  return user.writes
    .filter(
      (write) => write.name === copy.name && revOf(write) > copy.rev && api.history[revOf(write)]?.row.id === copy.id,
    )
    .filter((write) => !user.carrierOf(write) && !user.outbox.some((each) => isStillSending(each, write)))
    .sort((one, other) => revOf(one) - revOf(other))
}

/**
 * Without versions, an abandoned request can arrive after its repeat was confirmed and overwritten. The shown copy already
 * comes after that repeat, and the device has no way to learn of the second effect before its next read.
 */
function arrivedAgainLate(world: World, user: User, { token = '' }: Write, { name, rev = -1 }: Item): boolean {
  const hasInsisted = user.decided('insist').some((decision) => decision.name === name)
  if (world.checksVersions || hasInsisted || !world.network.doubtful.has(token)) return false
  return world.api
    .effectsOn(name)
    .some((effect) => effect.by === user.name && effect.rev <= rev && brings(effect, token))
}

/** An operation that has only its photo left to send no longer has the write's field in its payload. */
function isStillSending({ id, kind, payload }: Operation, write: Write): boolean {
  return id === write.operationId && (kind !== 'update' || Object.hasOwn(Object(payload), write.field ?? ''))
}

function brings({ row, before }: Effect, token: string): boolean {
  return holds(row, token) && !holds(before, token)
}

/** An echo is told by its text, so one that someone has edited meanwhile may show. */
function isEcho({ api }: World, user: User, { key, data }: Row<Item>): boolean {
  const effect = api.history[data.rev ?? -1]
  if (effect?.kind !== 'create' || effect.by !== user.name || api.deletesOf(data.name).length > 0) return false
  // A create that was applied twice has made two real rows. `checkNothingHappensTwice` judges that.
  if (api.effectsOn(data.name).filter(({ kind }) => kind === 'create').length > 1) return false
  const isItsCreate = ({ id, kind, key: own }: Operation): boolean =>
    kind === 'create' && own !== key && user.names.get(own) === data.name && !user.questioned.has(id)
  const twins = SHOWN.flatMap((collection) => user.rows[collection]).filter((row) => row.data.name === data.name)
  return twins.length > 1 && user.outbox.some(isItsCreate)
}
