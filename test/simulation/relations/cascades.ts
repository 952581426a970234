import type { Key, ServerId } from 'holdfast'
import type { Account, Effect } from '../api.js'
import type { User } from '../user.js'
import type { World } from '../world.js'
import { refsIn } from './declarations.js'

/** The name of the row that has, or had, this id. */
export function nameOfId({ api }: World, account: Account, collection: string, id: ServerId): string | undefined {
  return api.history.find(
    (effect) => effect.account === account && effect.collection === collection && String(effect.row.id) === String(id),
  )?.row.name
}

/** The names of the rows above this one, as the user was last shown them. */
export function ancestorsOnScreen(user: User, key: Key): string[] {
  const { projectId, parentId } = user.rows.tasks.find((row) => row.key === key)?.data ?? {}
  return [projectId, parentId].flatMap((above) =>
    above ? [user.names.get(above) ?? '', ...ancestorsOnScreen(user, above)] : [],
  )
}

/**
 * Whether a device that holds this revision of a row, or a later one, may hide it because of a row above it. The answer
 * is 'queued' if the user's delete of that row is in the outbox. It is 'done' if the server has deleted that row: the
 * device cannot know that somebody moved this one away first.
 */
export function mayBeHiddenByCascade(world: World, user: User, since: Effect): 'queued' | 'done' | undefined {
  if (!world.setting.relations) return undefined
  const { history } = world.api
  const above = (from: Effect): Effect[] =>
    history
      .filter(({ rev, row }) => rev >= from.rev && row.name === from.row.name && row.id === from.row.id)
      .flatMap(({ row }) => refsIn(row).filter(([collection]) => collection !== 'labels'))
      .flatMap(
        ([to, id]) =>
          history.find(
            ({ account, collection, row }) => account === from.account && collection === to && row.id === id,
          ) ?? [],
      )
  const ancestors = new Set(above(since))
  for (const ancestor of ancestors) for (const next of above(ancestor)) ancestors.add(next)

  const names = [...ancestors].map(({ row }) => row.name)
  if (user.outbox.some(({ kind, key }) => kind === 'delete' && names.includes(user.names.get(key) ?? '')))
    return 'queued'
  return names.some((name) => world.api.deletesOf(name).length > 0) ? 'done' : undefined
}

/** The names of the project and the task that a row was below when the server deleted it. */
export function parentsOnServer(world: World, name: string): (string | undefined)[] {
  return world.api.deletesOf(name).flatMap(({ account, row }) =>
    refsIn(row)
      .filter(([collection]) => collection !== 'labels')
      .map(([collection, id]) => nameOfId(world, account, collection, id)),
  )
}

/** The names of the rows that this one has referred to, on the server or in anybody's write. */
function targetsOf(world: World, name: string): string[] {
  const stored = world.api
    .effectsOn(name)
    .flatMap(({ account, row }) => refsIn(row).map(([collection, id]) => nameOfId(world, account, collection, id)))
  const written = world.users
    .flatMap(({ writes }) => writes.filter((write) => write.name === name))
    .flatMap(({ project, parent, labels = [] }) => [project, parent, ...labels])
  return [...stored, ...written].filter((target) => target !== undefined)
}

/** An edit of a set carries the members that were there already, and a row that is made again carries every field. */
export function hasReferred(world: World, from = '', to = ''): boolean {
  return world.setting.relations && targetsOf(world, from).includes(to)
}

/** Whether a chain of references has ever led from the row to the deleted one. */
export function isReachedByDelete(world: World, name: string, deleted: string): boolean {
  const reached = new Set(world.setting.relations ? [name] : [])
  for (const each of reached) for (const target of targetsOf(world, each)) reached.add(target)
  return reached.has(deleted)
}
