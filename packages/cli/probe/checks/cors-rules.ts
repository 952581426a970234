// The CORS rules of the Fetch standard. Each function returns what the server's answer lacks.

import type { Answer } from '../http/answer.js'

/** A page on another origin. With cookies, a browser accepts no `*` in any CORS header. */
interface Caller {
  origin: string
  usesCookies: boolean
}

export function originProblems({ origin, usesCookies }: Caller, { headers }: Answer): string[] {
  const allowed = headers.get('access-control-allow-origin')
  const isAllowed = allowed === origin || (allowed === '*' && !usesCookies)
  const hasCredentials = !usesCookies || headers.get('access-control-allow-credentials') === 'true'
  return [
    ...(isAllowed ? [] : [`Access-Control-Allow-Origin: ${origin}`]),
    ...(hasCredentials ? [] : ['Access-Control-Allow-Credentials: true']),
  ]
}

export function preflightProblems(caller: Caller, answer: Answer, method: string, headerNames: string[]): string[] {
  if (!answer.ok) return [`a 2xx in place of ${answer.status}`]
  const ofOrigin = originProblems(caller, answer)
  if (ofOrigin.length > 0) return ofOrigin
  const methods = namesIn(answer, 'access-control-allow-methods')
  const hasMethod = ['GET', 'POST', ...methods].includes(method) || (methods.includes('*') && !caller.usesCookies)
  const blocked = unlisted(caller, answer, 'access-control-allow-headers', headerNames)
  return [
    ...(hasMethod ? [] : [`Access-Control-Allow-Methods: ${method}`]),
    ...(blocked.length === 0 ? [] : [`Access-Control-Allow-Headers: ${blocked.join(', ')}`]),
  ]
}

/** The headers among `names` that a page could not read. */
export function hiddenHeaders(caller: Caller, answer: Answer, names: string[]): string[] {
  return unlisted(caller, answer, 'access-control-expose-headers', names)
}

function unlisted({ usesCookies }: Caller, answer: Answer, header: string, names: string[]): string[] {
  const listed = namesIn(answer, header).map((name) => name.toLowerCase())
  const isWildcard = (name: string): boolean => listed.includes('*') && !usesCookies && name !== 'authorization'
  return names.filter((name) => !listed.includes(name.toLowerCase()) && !isWildcard(name.toLowerCase()))
}

function namesIn({ headers }: Answer, header: string): string[] {
  return headers.get(header)?.match(/[^\s,]+/g) ?? []
}
