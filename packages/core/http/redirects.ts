import { encodeRequest, type Intent, isSameId, isServerId, type Remote, type ServerId } from '../model/index.js'
import type { Answer } from './transport.js'

/** Whether the response is a redirect. A browser reports a write's redirect as status 0 and hides its target. */
export function isRedirect({ status }: Answer): boolean {
  return status === 0 || (status >= 300 && status < 400)
}

/** Where a 307 or 308 asks for the same request to be sent, if that is within the API. */
export function resendTarget(answer: Answer, baseUrl: URL): string | undefined {
  const target = answer.status === 307 || answer.status === 308 ? targetOf(answer) : undefined
  const isInApi = target?.origin === baseUrl.origin && asFolder(target).startsWith(asFolder(baseUrl))
  return isInApi ? target.href : undefined
}

/** The id of the row that a 303 points to, if the target is this remote's route for reading one row. */
export function seeOtherId(answer: Answer, remote: Remote, intent: Intent, baseUrl: URL): ServerId | undefined {
  const target = answer.status === 303 ? targetOf(answer) : undefined
  if (!target) return undefined
  const isRouteOf = (id: string): boolean => {
    const route = new URL(encodeRequest(baseUrl, remote.request({ kind: 'get', id, route: intent.route })).url)
    return (
      route.origin === target.origin && decodeURIComponent(asFolder(route)) === decodeURIComponent(asFolder(target))
    )
  }
  try {
    const segments = target.pathname.split('/').map(decodeURIComponent)
    const text = [...segments, ...segments.map((each) => each.replace(/\.\w+$/, ''))].filter(isServerId).find(isRouteOf)
    if (text === undefined || (intent.kind === 'delete' && !isSameId(text, intent.id))) return undefined
    return isServerId(Number(text)) && String(Number(text)) === text ? Number(text) : text
  } catch {
    // The target has a malformed escape, or the remote has no route for one row.
    return undefined
  }
}

/** The error message for a redirect. It leaves out the target's query string, which may hold a secret. */
export function redirectMessage(answer: Answer): string {
  const target = targetOf(answer)
  const redirect = target ? `a ${answer.status} redirect to ${target.origin}${target.pathname}` : 'a redirect'
  return `The answer was ${redirect}. Check whether the path needs a trailing slash. If not, a login page or a captive portal may be in the way.`
}

function targetOf({ headers, url }: Answer): URL | undefined {
  const location = headers.get('location')
  return location && URL.canParse(location, url) ? new URL(location, url) : undefined
}

function asFolder({ pathname }: URL): string {
  return pathname.replace(/\/?$/, '/')
}
