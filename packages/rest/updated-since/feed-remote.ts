import type { Intent, Remote, RemotePage, RemoteResponse } from 'holdfast'
import { isObject } from '../is-object.js'
import { refusal } from '../refusal.js'
import { positionOf } from './pass.js'
import { afterPage, hasMore, isLastPass, type Progress, progressOf, type Rules, withAnotherPass } from './progress.js'
import { formatLike, parseTimestamp } from './timestamps.js'

interface FeedSettings extends Rules {
  param: string
  field: string
  relistEveryMs: number
  isDeleted(item: unknown): boolean
}

const PAGE_SIZE = 100
/** How servers refuse a page that no longer exists, or a page's cursor that has expired. */
const LOST_PAGE_STATUSES = [400, 404, 410, 416, 422]

/** Makes a remote answer the feed's intents by asking its own list, so that all options of the list apply. */
export function feedRemote(remote: Remote, settings: FeedSettings): Remote {
  const { field, relistEveryMs, isDeleted } = settings
  return {
    ...remote,
    relistEveryMs,

    request: (intent) => remote.request(intent.kind === 'changes' ? asList(intent, settings) : intent),

    classify(response, intent) {
      if (intent.kind !== 'changes') return remote.classify(response, intent)
      const verdict = remote.classify(response, asList(intent, settings))
      const progress = progressOf(intent.cursor, field)
      if (verdict || !progress.pass || !LOST_PAGE_STATUSES.includes(response.status)) return verdict
      // `read` starts the pass again. If that has not helped, the client lists everything, and reports a lasting fault.
      const isWebPage = response.headers.get('content-type')?.includes('html')
      return isLastPass(progress) || isWebPage ? 'cursor-expired' : 'confirmed'
    },

    isGone(response, intent) {
      const isRow = intent.kind === 'get' && response.status === 200 && isObject(response.body)
      return !!remote.isGone?.(response, intent) || (isRow && remote.read(response, intent).items.some(isDeleted))
    },

    read(response, intent) {
      const page =
        intent.kind === 'changes' ? readChanges(remote, response, intent, settings) : remote.read(response, intent)
      if (intent.kind !== 'changes' && intent.kind !== 'list') return page
      // A full listing has the deleted items too, and must not bring their rows back.
      const deleted = page.items.filter(isDeleted).map((item) => remote.item(item).id)
      return { ...page, items: page.items.filter((item) => !isDeleted(item)), deleted }
    },
  }
}

/** The request to the list that comes next in the feed. */
function asList({ cursor, params }: Intent, { param, field }: FeedSettings): Intent {
  const { since, clock, pass } = progressOf(cursor, field)
  const filter = since !== undefined && clock ? { [param]: formatLike(clock.example, since) } : {}
  return { kind: 'list', params: { ...params, ...filter }, ...positionOf(pass), pageSize: PAGE_SIZE }
}

function readChanges(remote: Remote, response: RemoteResponse, intent: Intent, settings: FeedSettings): RemotePage {
  const { field } = settings
  const before = progressOf(intent.cursor, field)
  const list = asList(intent, settings)
  const isPageLost = response.status >= 400 && remote.classify(response, list) !== 'confirmed'
  if (isPageLost) return feedPage([], withAnotherPass(before))

  const { items, next, previous } = remote.read(response, list)
  const rows = items.map((item) => ({ id: remote.item(item).id, timestamp: isObject(item) ? item[field] : undefined }))
  if (!before.clock) checkTimestamps(items, settings)
  const date = Date.parse(response.headers.get('date') ?? '') || undefined
  return feedPage(items, afterPage(before, { rows, next, previous }, date, settings))
}

function feedPage(items: unknown[], progress: Progress): RemotePage {
  return { items, next: JSON.stringify(progress), more: hasMore(progress) }
}

/** Finds a wrong `field` at the first pull. A null is allowed, because a row that was never edited may have no time. */
function checkTimestamps(items: unknown[], { field, isDeleted }: FeedSettings): void {
  const timestamps = items
    .filter(isObject)
    .filter((item) => !isDeleted(item) && item[field] !== null)
    .map((item) => item[field])
  if (timestamps.length === 0 || timestamps.some(parseTimestamp)) return
  throw refusal(
    `updatedSince found no time in the items' ${field}. It must be an ISO 8601 date and time, or a number of seconds or milliseconds since 1970.`,
  )
}
