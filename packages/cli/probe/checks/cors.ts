import type { RemoteRequest } from 'holdfast'
import { listRequest } from '../collection/list.js'
import { type RowId, rowPath } from '../collection/row-route.js'
import type { Answer } from '../http/answer.js'
import type { Api } from '../http/api.js'
import { hiddenHeaders, originProblems, preflightProblems } from './cors-rules.js'
import { type Finding, notTested, ok, warning } from './finding.js'

/** A page needs no permission for these, or the browser sets them itself. */
const NOT_PREFLIGHTED = /^(accept|accept-language|accept-encoding|cookie|host|origin|referer|user-agent)$/

/** The answers to reads that were sent with the page's origin in an Origin header. */
export interface CorsReads {
  id: RowId | undefined
  list: Answer
  row: Answer | undefined
  /** The answer to a read without the user's headers, if that was refused. */
  refusal: Answer | undefined
}

/** What the printed options send and read. */
interface CorsNeeds {
  updateMethod: string
  usesEtag: boolean
  usesKeys: boolean
  usesLink: boolean
  usesLocation: boolean
}

/** These reads come before the preflights, because with `--write` the row may soon be removed. */
export async function readFromPage(api: Api, id: RowId | undefined): Promise<CorsReads | undefined> {
  const { pageOrigin, apiOrigin } = api.options
  if (pageOrigin === undefined || pageOrigin === apiOrigin) return undefined
  const headers = { Origin: pageOrigin }
  const list = await api.send({ ...listRequest(api), headers })
  const row = id === undefined ? undefined : await api.send({ method: 'GET', path: rowPath(api, id), headers })
  const anonymous = await api.sendWithoutHeaders({ ...listRequest(api), headers })
  return { id, list, row, refusal: anonymous.status >= 400 ? anonymous : undefined }
}

/** Sends the preflights that a browser would send for the printed options, and judges them as a browser would. */
export async function checkCors(api: Api, reads: CorsReads | undefined, needs: CorsNeeds): Promise<Finding[]> {
  const { pageOrigin: origin, credentials, path, keyHeader } = api.options
  if (origin === undefined) return [notTested('CORS', "If the app's page has another origin, name it with --origin.")]
  if (!reads) return [ok('CORS', 'The page and the API have the same origin, so no CORS headers are needed.')]
  const caller = { origin, usesCookies: credentials.headers.has('cookie') }
  const userHeaders = [...credentials.headers.keys()].filter((name) => !NOT_PREFLIGHTED.test(name))
  const onWrite = [...userHeaders, ...(needs.usesKeys ? [keyHeader] : [])]
  const onRow = [...onWrite, ...(needs.usesEtag ? ['If-Match'] : [])]
  const rowRoute = rowPath(api, reads.id ?? 1)

  async function preflight(request: RemoteRequest, names: string[]): Promise<string[]> {
    const asked = [...new Set(names.map((name) => name.toLowerCase()))].sort().join(',')
    const headers = {
      Origin: caller.origin,
      'Access-Control-Request-Method': request.method,
      ...(asked && { 'Access-Control-Request-Headers': asked }),
    }
    const answer = await api.sendWithoutHeaders({ ...request, method: 'OPTIONS', headers })
    return preflightProblems(caller, answer, request.method, names)
  }
  const hidden = (answer: Answer, names: string[]): string[] =>
    hiddenHeaders(caller, answer, names).map((name) => `Access-Control-Expose-Headers: ${name}`)
  const update = { method: needs.updateMethod, path: rowRoute }

  const problemsByRequest: [subject: string, problems: string[]][] = [
    ['the list', [...originProblems(caller, reads.list), ...hidden(reads.list, needs.usesLink ? ['Link'] : [])]],
    [
      'a row',
      reads.row ? [...originProblems(caller, reads.row), ...hidden(reads.row, needs.usesEtag ? ['ETag'] : [])] : [],
    ],
    [`a ${reads.refusal?.status}`, reads.refusal ? originProblems(caller, reads.refusal) : []],
    ['the preflight of GET', userHeaders.length > 0 ? await preflight(listRequest(api), userHeaders) : []],
    ['the preflight of POST', await preflight({ method: 'POST', path }, [...onWrite, 'Content-Type'])],
    [`the preflight of ${update.method}`, await preflight(update, [...onRow, 'Content-Type'])],
    ['the preflight of DELETE', await preflight({ method: 'DELETE', path: rowRoute }, onRow)],
  ]
  const sentences = [...new Set(problemsByRequest.flatMap(([, problems]) => problems))].map((problem) => {
    const subjects = problemsByRequest.filter(([, problems]) => problems.includes(problem)).map(([subject]) => subject)
    return `Send ${problem} for ${new Intl.ListFormat('en-GB').format(subjects)}.`
  })
  if (sentences.length > 0) {
    return [warning('CORS', [`A browser would block a page on ${origin}.`, ...sentences].join('\n'))]
  }

  const cookies = caller.usesCookies ? " Set the client's http.credentials to 'include'." : ''
  const findings = [ok('CORS', `The reads and preflights allow these options from ${origin}.${cookies}`)]
  // What the server would have to add if it got ETags or idempotency keys later.
  const futureProblems = [
    ...(needs.usesEtag
      ? []
      : [...(await preflight(update, ['If-Match'])), ...hidden(reads.row ?? reads.list, ['ETag'])]),
    ...(needs.usesKeys ? [] : await preflight({ method: 'POST', path }, [keyHeader])),
  ].filter((problem) => problem.includes('-Headers'))
  if (futureProblems.length > 0)
    findings.push(ok('CORS', `With ETags and keys it would also need ${futureProblems.join(', and ')}.`))
  if (needs.usesLocation && hidden(reads.list, ['Location']).length > 0) {
    findings.push(notTested('CORS', 'The answer to a create must expose Location, which the list does not expose.'))
  }
  return findings
}
