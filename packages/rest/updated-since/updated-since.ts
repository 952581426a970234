import { HoldfastError } from 'holdfast'
import type { ApiJson } from '../api-json.js'
import { ADAPT_REMOTE, type FeedAdapter } from '../feed-adapter.js'
import { isObject } from '../is-object.js'
import type { RestOptions } from '../options.js'
import { feedRemote } from './feed-remote.js'

const MINUTE_MS = 60 * 1000

/**
 * A value for `changes`, for an API that only filters its list by time. It uses the collection's paging and the
 * server's own timestamps. Ties, and rows that commit late or change between pages, are not missed.
 *
 * @example rest('/tasks', { changes: updatedSince({ param: 'updated_after', field: 'updated_at' }) })
 */
export function updatedSince(options: {
  /** The query parameter that keeps only the rows changed after a time, or at or after it. */
  param: string
  /** The item's field that holds the time of its last change, as the server names it. */
  field: string
  /** How long after its timestamp a change may become visible. Default 5 minutes. */
  overlapMs?: number
  /** Recognises an item that stands for a deleted row, if the list has such items. */
  isDeleted?(item: ApiJson): boolean
  /** How often a pull lists everything instead, to learn of deletions. Default 24 hours. */
  relistEveryMs?: number
}): RestOptions['changes'] {
  const { param, field, isDeleted, overlapMs = 5 * MINUTE_MS, relistEveryMs = 24 * 60 * MINUTE_MS } = { ...options }
  if (typeof param !== 'string' || !param) refuse('param must be the name of a query parameter')
  if (typeof field !== 'string' || !field) refuse("field must be the name of the items' timestamp")
  if (!Number.isFinite(overlapMs) || overlapMs < 0) refuse('overlapMs must be a number of milliseconds, 0 or more')
  if (typeof relistEveryMs !== 'number' || !(relistEveryMs > 0)) refuse('relistEveryMs must be more than 0')
  if (isDeleted !== undefined && typeof isDeleted !== 'function') refuse('isDeleted must be a function')

  const needsRest = (): never => refuse('its result works only as the changes option of rest()')
  const changes: RestOptions['changes'] & FeedAdapter = {
    request: needsRest,
    read: needsRest,
    [ADAPT_REMOTE]: (remote, { paging }) =>
      feedRemote(remote, {
        param,
        field,
        overlapMs,
        relistEveryMs,
        isDeleted: (item) => isObject(item) && !!isDeleted?.(item),
        // A link may hide a page number, so pages are taken to shift unless the paging says that they do not.
        canShift: paging?.canShift !== false,
      }),
  }
  return changes
}

function refuse(problem: string): never {
  throw new HoldfastError('invalid-config', `updatedSince: ${problem}.`)
}
