import { holds } from '../item.js'
import { parentsOnServer } from '../relations/cascades.js'
import { type Decision, mayFollow, type User, type Write } from '../user.js'
import type { World } from '../world.js'
import { mayConflict } from './conflicts.js'

/** A write that resolved is in the outbox or on the server, unless a decision ended it. One that rejected is neither. */
export function checkNothingIsLost(world: World, user: User): void {
  for (const write of user.writes) {
    const { state, kind, token, name } = write
    const fail = (isSo: unknown, what: string): void =>
      world.require(isSo, 'Promise 1', () => `${user.name}'s ${kind} of ${name} (${token}) ${what}`)

    // On a full disk, a payment that failed stays in the outbox, from where the user can send it.
    const isResent = user.decided('insist').some(({ operation }) => holds(operation?.payload, token ?? ''))
    if (state === 'refused' && token) fail(!isApplied(world, write) || isResent, 'was refused, and yet was applied')
    if (state === 'refused' && token && kind !== 'pay') fail(!user.carrierOf(write), 'was refused, and yet is queued')
    // A write to a field with a merge rule has no token, and `checkParts` follows it.
    if (state !== 'done' || write.part) continue
    if (write.field === 'photo' && !token) {
      const isRemoved = world.api.effectsOn(name).some(({ rev, row }) => rev >= (write.rev ?? 0) && !row.photo)
      const isUnsent = user.outbox.some(({ key }) => key === write.key)
      // The removal may have been of the user's own unsent photo, which they then discarded.
      const isMoot = user.writes.some(
        (own) =>
          own.name === name &&
          own.field === 'photo' &&
          own.token &&
          own.at < write.at &&
          isDiscardedSince(user, own, write),
      )
      fail(
        isUnsent || isRemoved || isMoot || !isMade(world, name) || mayBeGivenUp(world, user, write),
        'has not removed its photo',
      )
      continue
    }
    if (kind === 'pay') fail(isApplied(world, write), 'resolved before the server had it')
    fail(user.carrierOf(write) || isApplied(world, write) || mayBeGivenUp(world, user, write), 'is lost')
    const isOrphaned = write.project && isUnmade(world, user, write, write.project)
    // Settling a row may send an edit's text ahead of its reference, if the reference has to wait.
    const maySplit = world.setting.inOrder && user.isSettled(write)
    fail(
      isReferenceKept(world, write) || ((isOrphaned || maySplit) && isReferenceDropped(world, write)),
      `does not refer to ${write.project} on the server`,
    )
  }
}

const isDiscardedSince = (user: User, { operationId }: Write, since: Write): boolean =>
  user.decided('drop').some((drop) => drop.operationId === operationId && mayFollow(drop, since))

const isMade = ({ api }: World, name: string): boolean => api.effectsOn(name).length > 0

function isApplied({ api }: World, { token, name }: Write): boolean {
  return token ? !!api.arrivalOf(token) : api.deletesOf(name).length > 0 || api.effectsOn(name).length === 0
}

function isReferenceKept({ api, users }: World, write: Write): boolean {
  const arrival = write.project && write.token && api.arrivalOf(write.token)
  if (!arrival) return true
  // A later reference may have been folded into the same request.
  const meant = users.flatMap(({ writes }) => writes).filter(({ name, project }) => name === write.name && project)
  return meant.some(({ project = '' }) => api.effectsOn(project).some(({ row }) => row.id === arrival.row.projectId))
}

/** The row refers to no project, or to one that the server has had: never to a key that only a device knows. */
function isReferenceDropped({ api }: World, { token = '' }: Write): boolean {
  const projectId = api.arrivalOf(token)?.row.projectId ?? undefined
  const isKnown = api.history.some(({ collection, row }) => collection === 'projects' && row.id === projectId)
  return projectId === undefined || isKnown
}

/** Whether the user, or the declared strategy, may have ended this write. */
export function mayBeGivenUp(world: World, user: User, write: Write): boolean {
  const sharesItsFate = (other: Write): boolean =>
    other === write || (!!other.operationId && other.operationId === write.operationId)
  return (
    isReplaced(user, write) ||
    isCorrectedWhole(world, user, write) ||
    isYielded(user, write) ||
    user.decided('erase').some((erasure) => mayFollow(erasure, write)) ||
    user.writes.filter(sharesItsFate).some((each) => isDropped(world, user, each) || lostToServer(world, user, each))
  )
}

/** The user has taken the server's value for its field. */
function isYielded(user: User, write: Write): boolean {
  return user
    .decided('insist')
    .some(
      (decision) =>
        decision.name === write.name && mayFollow(decision, write) && decision.yielded?.includes(write.field ?? ''),
    )
}

/** A later write of the same user has set the same field, deleted the row, or edited a row whose delete was stuck. */
function isReplaced(user: User, write: Write): boolean {
  const replaces = ({ kind, field, part, troubled = [], isBlind }: Write): boolean =>
    kind === 'delete' ||
    (write.kind === 'delete'
      ? troubled.length > 0 || !!isBlind
      : field === write.field && field !== 'tags' && part?.name === write.part?.name)
  return user.writes.some(
    (later) => later.name === write.name && later.at > write.at && mayFollow(later, write) && replaces(later),
  )
}

/** Under 'rollback' a rejected change of a merged field is hidden, so the user's next value for the field replaces it. */
function isCorrectedWhole({ setting }: World, user: User, write: Write): boolean {
  if (setting.whenRejected !== 'rollback' || !write.part) return false
  const corrects = ({ field, troubled = [] }: Write): boolean =>
    field === write.field &&
    troubled.some(({ id, status }) => id === write.operationId && status === 'permanent-failure')
  return user.writes.some((later) => later.at > write.at && mayFollow(later, write) && corrects(later))
}

/** The user has discarded it, or a create that it cannot do without. */
function isDropped(world: World, user: User, write: Write): boolean {
  const { operationId, token = '', name } = write
  const drops = user.decided('drop').filter((drop) => mayFollow(drop, write))
  if (drops.some((drop) => drop.operationId === operationId || holds(drop.operation?.payload, token))) return true
  // A change of a merged field is made only once. If it has corrected a rejected operation, it is discarded with that.
  const hasCorrected = ({ operation }: Decision): boolean =>
    !!write.troubled?.some(({ id }) => id === operation?.id) &&
    Object.hasOwn(Object(operation?.payload), write.field ?? '')
  if (write.part && drops.some(hasCorrected)) return true

  return (
    [name, write.project].some((row) => row && isUnmade(world, user, write, row)) || isOrphan(world, user, write, name)
  )
}

/** A row that is still to be made is lost with the project or the task that its create refers to. */
function isOrphan(world: World, user: User, write: Write, row: string): boolean {
  if (!mayAwaitCreate(world, row)) return false
  const written = user.writes
    .filter(({ name }) => name === row)
    .flatMap(({ project, parent, ancestors = [] }) => [project, parent, ...ancestors])
  // A form that is saved on a deleted row makes it again, with the references that it had on the server.
  return [...written, ...parentsOnServer(world, row)].some(
    (above) => above && (isUnmade(world, user, write, above) || isOrphan(world, user, write, above)),
  )
}

/** Since the write, the user has discarded the create of a row, or deleted the row before it was made. */
export function isUnmade(world: World, user: User, write: Write, row: string): boolean {
  const isDiscarded = user
    .decided('drop')
    .some((drop) => mayFollow(drop, write) && drop.name === row && drop.operation?.kind === 'create')
  const isDeleted = user.writes.some(
    (other) => other.kind === 'delete' && other.name === row && mayFollow(other, write),
  )
  return isDiscarded || (isDeleted && mayAwaitCreate(world, row))
}

function mayAwaitCreate({ api }: World, row: string): boolean {
  return api.effectsOn(row).length === 0 || api.deletesOf(row).length > 0
}

/** Under `server-wins`, the write may have met a change that its user's queue does not account for. */
function lostToServer(world: World, user: User, write: Write): boolean {
  return world.setting.conflict === 'server-wins' && mayConflict(world, user, write.name)
}
