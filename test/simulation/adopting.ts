import type { Operation, ServerId } from 'holdfast'
import { originOf } from './item.js'
import type { User } from './user.js'
import type { World } from './world.js'

/** The id of the row that this very create has made, if it has made one. The user recognises that row. */
export function rowMadeBy({ api }: World, user: User, operation: Operation): ServerId | undefined {
  if (operation.kind !== 'create') return undefined
  const origin = originOf(Object(operation.payload))
  return api.history.findLast(({ kind, by, row }) => kind === 'create' && by === user.name && row.origin === origin)
    ?.row.id
}
