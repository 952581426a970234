import { HoldfastError } from './errors.js'
import type { Remote } from './remote-port.js'

/**
 * In place of a remote, for rows that stay on this device, such as drafts and settings. They have no operations, and
 * are always 'confirmed'. A row's id is its key, unless `create` is given one.
 */
export function local(): Remote {
  const refuse = (): never => {
    throw new HoldfastError('invalid-config', 'A local collection has no server.')
  }
  return { isLocal: true, ids: 'client', ...withoutServer(refuse) }
}

/** The members of a remote that has no server. Each of its methods throws what `refuse` throws. */
export function withoutServer(refuse: () => never): Omit<Remote, 'ids'> {
  return { hasFeed: false, request: refuse, classify: refuse, read: refuse, item: refuse, fields: refuse }
}
