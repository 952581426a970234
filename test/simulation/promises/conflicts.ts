import type { Effect } from '../api.js'
import { tokenAt } from '../files/photos.js'
import { tokensIn } from '../item.js'
import { needsDecision, type User, type Write } from '../user.js'
import type { World } from '../world.js'
import { isUnrecognisablyOld } from './lag.js'

/** Whether the row has changed, since the user's writes were made, in a way that their queue does not account for. */
export function mayConflict(world: World, user: User, name: string): boolean {
  const writes = user.writes.filter((write) => write.name === name)
  // The screen may show a revision that an earlier operation on the row has still to meet.
  const earliest = Math.min(...writes.map(({ rev = -1 }) => rev))
  // Without versions, a write by key is never compared, and only a 404 can stop it.
  // A create with a client id is compared with the row that an earlier attempt has made. So is an edit that the
  // user has settled by field.
  const isCompared =
    world.setting.versions ||
    user.decided('insist').some((decision) => decision.name === name && decision.yielded) ||
    writes.some(
      ({ rowSeenAt, kind }) => rowSeenAt !== undefined || (kind === 'create' && isCreateInDoubt(world, user, name)),
    )
  if (!isCompared && !writes.some(({ move }) => move)) return world.api.deletesOf(name).length > 0
  const isDisowned = user.decided('drop').some((drop) => drop.name === name) || user.unguarded.has(name)
  // An action that the user repeats has two effects, and a lagging read may show the row between them. The
  // first request may also arrive after the repeat was confirmed.
  const hasRepeated = user
    .decided('insist')
    .some((decision) => decision.name === name && decision.operation?.conflict?.reason === 'outcome-unknown')
  return world.api
    .effectsOn(name)
    .some(
      (effect) =>
        effect.rev > earliest &&
        (effect.by !== user.name ||
          isDisowned ||
          (hasRepeated && (isUnrecognisablyOld(world, user, effect.rev) || isSecondEffect(effect))) ||
          effect.kind === 'delete' ||
          isDisguised(world, effect) ||
          isUnnamedUpload(world, user, effect)),
    )
}

function isCreateInDoubt({ setting, network }: World, user: User, name: string): boolean {
  const isDoubtful = (write: Write): boolean =>
    write.name === name && write.kind === 'create' && network.doubtful.has(write.token ?? '')
  return setting.ids === 'client' && user.writes.some(isDoubtful)
}

const isSecondEffect = ({ kind, row, before }: Effect): boolean =>
  kind !== 'update' && row.tags.length > (before?.tags.length ?? 0) && !!before?.tags.includes(row.tags.at(-1) ?? '')

/**
 * The server names a photo by a URL. If no answer gave that name, only the bytes show whose photo it is, and the device
 * no longer has them once a read has shown the URL or a correction has replaced the photo.
 */
function isUnnamedUpload({ setting, network, api }: World, user: User, { row, before }: Effect): boolean {
  const upload = row.photo !== before?.photo && user.writes.find(({ token }) => token && token === tokenAt(row.photo))
  if (!upload) return false
  const isAnswered = setting.files !== 'own request' && setting.writeAnswer === 'row' && api.lagMs === 0
  const isCorrection = (later: Write): boolean =>
    (network.doubtful.has(upload.token ?? '') || !isAnswered) &&
    (user.isSettled(later) || !!later.troubled?.some(({ id }) => id === upload.operationId))
  return user.writes.some(
    (later) =>
      later.name === row.name &&
      later.field === 'photo' &&
      later.at > upload.at &&
      (isCorrection(later) || (!isAnswered && later.rowSeenAt !== undefined)),
  )
}

/** Without an answer or a live key, a write whose value the server has altered looks like someone else's. */
function isDisguised({ setting, network, keysHaveExpired }: World, { row, before }: Effect): boolean {
  const brought = tokensIn([row.title, row.note]).filter((token) => !tokensIn(before).includes(token))
  const hasLiveKey = setting.keys === 'header' && !keysHaveExpired
  return setting.normalises && !hasLiveKey && brought.some((token) => network.doubtful.has(token))
}

/** Nobody is asked to choose between their own edits. */
export function checkConflictsAreReal(world: World, user: User): void {
  for (const { key, kind, conflict } of user.outbox) {
    if (conflict?.reason !== 'version' && conflict?.reason !== 'deleted') continue
    const name = user.names.get(key) ?? ''
    // After the clock was set, a lagging 404 for a row that was just made is believed.
    if (conflict.reason === 'deleted' && user.unguarded.has(name) && world.api.lagMs > 0) continue
    const describe = (): string =>
      `${user.name}'s ${kind} of ${name} is in conflict with nobody: ${JSON.stringify(conflict)}`
    world.require(mayConflict(world, user, name), 'Conflicts are real', describe)
  }
}

/** Each row that needs the user has exactly one entry in `problems`, with all of the row's operations. */
export function checkProblems(world: World, user: User): void {
  if (world.setting.decides !== 'by row') return
  const keys = [...new Set(user.outbox.filter(needsDecision).map(({ key }) => key))]
  const expected = keys
    .map((key) => `${key}: ${user.outbox.filter((each) => each.key === key).map(({ id }) => id)}`)
    .sort()
  const listed = user.problems.map(({ key, operations }) => `${key}: ${operations.map(({ id }) => id)}`).sort()
  const describe = (): string => `${user.name} is shown the problems [${listed}] and should be shown [${expected}]`
  world.require(String(listed) === String(expected), 'One problem for each row', describe)
}
