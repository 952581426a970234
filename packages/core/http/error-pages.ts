import type { Intent, Remote } from '../model/index.js'
import { type Reply, replyTo } from './failure-table.js'
import type { Answer } from './transport.js'

/** Reads from the remote's API. It throws if the remote cannot make that request. */
type Read = (intent: Intent) => Promise<Reply>

/**
 * Whether the reply is a "not found" in the form of a web page. Flask and Django send those, but so may a captive
 * portal, whose response says nothing about the API.
 */
export function isNotFoundPage({ answer }: Reply): boolean {
  return !!answer?.isPage && (!!answer.meansGone || answer.status === 404 || answer.status === 410)
}

/**
 * Finds out whether a "not found" page came from the API, and if so treats it as an ordinary 404. It did if the list
 * route now returns real data, and a second read still finds nothing. The second read is needed because a captive
 * portal may have let the device through in between.
 */
export async function verifyNotFoundPage(reply: Reply, remote: Remote, intent: Intent, read: Read): Promise<Reply> {
  const isPastLastPage = (intent.kind === 'list' || intent.kind === 'changes') && reply.verdict === 'confirmed'
  const isAboutRow =
    ['get', 'update', 'delete'].includes(intent.kind) && 'error' in reply && reply.error.category === 'intercepted'
  if (!isPastLastPage && !isAboutRow) return reply
  try {
    const firstPage: Intent = { kind: 'list', params: intent.params ?? intent.route ?? {}, pageSize: 1 }
    const list = await read(firstPage)
    if (list.verdict !== 'confirmed' || list.answer.fault) return reply
    remote.read(list.answer, firstPage)

    const isRead = isPastLastPage || intent.kind === 'get'
    const again = await read(isRead ? intent : { kind: 'get', id: intent.id, route: intent.route })
    // A route that takes only writes answers a read with 405.
    const isStillMissing =
      isNotFoundPage(again) || again.verdict === 'gone' || (!isRead && again.answer?.status === 405)
    if (!isStillMissing) return isRead ? again : reply
    const answer = { ...(reply.answer as Answer), body: undefined, fault: undefined, isPage: false }
    return replyTo(answer, intent.kind, isPastLastPage ? 'confirmed' : undefined)
  } catch {
    // The list needs parameters that only the app knows, or its answer is not the API's.
    return reply
  }
}
