import { expect, it } from 'vitest'
import { reportOn } from './probe.suite.js'
import { serveTasks } from './task-api.suite.js'

const PAGE = 'http://localhost:5173'
const TOKEN = ['--header', 'Authorization: Bearer token-of-ada']
const COOKIE = ['--header', 'Cookie: session=session-of-ada']
const ALLOWED = {
  'Allow-Origin': PAGE,
  'Allow-Methods': 'PATCH, DELETE',
  'Allow-Headers': 'authorization,CONTENT-TYPE',
  'Expose-Headers': 'link',
}

async function probeWith(cors: Record<string, string>, credentials: string[], isOnErrors = true) {
  const server = await serveTasks((app, { rows }) => {
    app.use(({ method, headers }, response, next) => {
      const isRefused = method !== 'OPTIONS' && !headers.authorization && !headers.cookie
      if (headers.origin && (isOnErrors || !isRefused)) {
        for (const [name, value] of Object.entries(cors)) response.set(`Access-Control-${name}`, value)
      }
      return method === 'OPTIONS' || isRefused ? response.sendStatus(isRefused ? 401 : 204) : next()
    })
    app.get('/tasks', ({ query }, response) =>
      query.from ? response.json(rows.slice(3)) : response.links({ next: '?from=3' }).json(rows.slice(0, 3)),
    )
  })
  return { ...server, ...(await reportOn(server.url, '--origin', `${PAGE}/app`, ...credentials)) }
}

it('passes a server that allows what the options need, and sends no credentials in a preflight', async () => {
  const { report, requests } = await probeWith(ALLOWED, TOKEN)
  expect(report).toContain(`ok CORS The reads and preflights allow these options from ${PAGE}.`)
  expect(report).toContain('it would also need Access-Control-Allow-Headers: If-Match')
  const preflights = requests.filter(({ method }) => method === 'OPTIONS').map(({ headers }) => headers)
  expect(preflights).toContainEqual(
    expect.objectContaining({
      origin: PAGE,
      'access-control-request-method': 'PATCH',
      'access-control-request-headers': 'authorization,content-type',
    }),
  )
  expect(preflights.filter(({ authorization }) => authorization)).toEqual([])
})

it.for<[string, Record<string, string>, string[]]>([
  [
    `Send Access-Control-Allow-Origin: ${PAGE} for the list, a row, a 401,`,
    { 'Allow-Origin': 'http://localhost:3000' },
    TOKEN,
  ],
  ['Send Access-Control-Expose-Headers: Link for the list.', { 'Expose-Headers': 'ETag' }, TOKEN],
  ['Send Access-Control-Allow-Methods: PATCH for the preflight of PATCH.', { 'Allow-Methods': 'PUT, DELETE' }, TOKEN],
  ['Send Access-Control-Allow-Headers: authorization for the preflight', { 'Allow-Headers': '*' }, TOKEN],
  ['Send Access-Control-Allow-Credentials: true', {}, COOKIE],
  ['Send Access-Control-Allow-Origin', { 'Allow-Origin': '*', 'Allow-Credentials': 'true' }, COOKIE],
])('reports "%s"', async ([problem, change, credentials]) => {
  const { report } = await probeWith({ ...ALLOWED, ...change }, credentials)
  expect(report).toContain('warning CORS A browser would block')
  expect(report).toContain(problem)
})

it('reports a 401 that has no CORS headers', async () => {
  expect((await probeWith(ALLOWED, TOKEN, false)).report).toContain(
    `Send Access-Control-Allow-Origin: ${PAGE} for a 401.`,
  )
})

it("needs no CORS for a page on the API's own origin", async () => {
  const { url, origin } = await serveTasks()
  expect((await reportOn(url, '--origin', origin)).report).toContain(
    'ok CORS The page and the API have the same origin',
  )
})
