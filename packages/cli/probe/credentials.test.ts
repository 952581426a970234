import { afterEach, expect, it, vi } from 'vitest'
import { probe, reportOn, writing } from './probe.suite.js'
import { serve, serveTasks } from './task-api.suite.js'

const SECRET = 'Zq8/s3cr3t+Xk41"w'
const ENCODED = encodeURIComponent(SECRET)

afterEach(() => void vi.unstubAllEnvs())

const WAYS: Record<string, (url: string) => string[]> = {
  'a header': (url) => [url, '--header', `Authorization: Bearer ${SECRET}`],
  'a cookie': (url) => [url, '-H', `Cookie: theme=dark; session=${ENCODED}`],
  'the environment': (url) => {
    vi.stubEnv('PROBE_HEADERS', `X-Tenant: 1\r\nX-Api-Key: ${SECRET}\r\n`)
    return [url, '--header-env', 'PROBE_HEADERS']
  },
  'user info': (url) => [url.replace('//', `//ada:${ENCODED}@`)],
  'the query': (url) => [`${url}?access_token=${ENCODED}`],
}

/** Everything in a request that could hold the secret, in the forms in which a server may echo it. */
function echoOf({ headers, originalUrl }: { headers: Record<string, any>; originalUrl: string }): string {
  const basic = headers.authorization?.startsWith('Basic') ? atob(headers.authorization.slice(6)) : undefined
  const parts = [headers.authorization, basic, headers.cookie, headers['x-api-key'], originalUrl.split('?')[1]]
  const text = parts.filter(Boolean).join(' ')
  return `${text} ${decodeURIComponent(text)} ${JSON.stringify(text)}`
}

function expectHidden({ stdout, stderr }: { stdout: string; stderr: string }): void {
  expect(stdout + stderr).toContain('[hidden]')
  expect(stdout + stderr).not.toMatch(/s3cr3t|Zq8/i)
  expect(stdout + stderr).not.toContain(btoa(`ada:${SECRET}`).slice(0, 12))
}

it.for(Object.keys(WAYS))('sends a secret from %s with every request, and hides its echoes', async (way) => {
  const server = await serveTasks((app, table) => {
    app.get('/tasks/:id', (request, response, next) =>
      table.find(request) ? response.json({ ...table.find(request), [echoOf(request)]: 1 }) : next(),
    )
    app.patch('/tasks/:id', (request, response, next) =>
      request.body.title ? next() : response.status(422).json({ title: [echoOf(request)] }),
    )
  })
  expectHidden(await reportOn(...WAYS[way]!(server.url), ...writing()))
  // The last request shows what a dead session meets.
  expect(server.requests.slice(0, -1).filter((request) => !echoOf(request).includes(SECRET))).toEqual([])

  // This message is so long that it is cut.
  const failing = await serve((app) =>
    app.use((request, response) => response.status(500).json({ error: echoOf(request).repeat(20) })),
  )
  expectHidden(await probe(...WAYS[way]!(`${failing.origin}/tasks`)))
})

it.for([
  [0, 32],
  [5, 36],
  [10, 18],
])('hides the characters %i to %i of a token that the server sends back', async ([start, end]) => {
  const token = '3f2a9c1e-77b0-4d5e-9a41-c08be6d2f513'
  const { url } = await serveTasks((app) =>
    app.post('/tasks', (_, to) => to.status(400).json({ message: `Token:${token.slice(start, end)}... lacks scope` })),
  )
  const { stderr } = await probe(url, '-H', `Authorization: Bearer ${token}`, ...writing())
  expect(stderr).toContain('400 "Token:[hidden]... lacks scope"')
})

it.for([403, 419])('names the CSRF header if a write with a cookie gets %i', async (status) => {
  const { url } = await serveTasks((app) => app.post('/tasks', (_, response) => response.sendStatus(status)))
  const { stderr } = await probe(url, '-H', 'Cookie: sessionid=k3j4h5g6f7; csrftoken=a1s2d3f4g5', ...writing())
  expect(stderr).toMatch(/lacks a CSRF token.* csrftoken cookie .*X-CSRFToken.*X-XSRF-TOKEN/)
  expect((await probe(...WAYS['a header']!(url), ...writing())).stderr).not.toContain('CSRF')
})

it('prints no value of the query, whatever its name', async () => {
  const { url } = await serveTasks()
  expect((await reportOn(`${url}?t=${ENCODED}`)).stdout).not.toContain('s3cr3t')
  const { origin } = await serve((app) => app.use((request, response) => response.status(400).json([request.url])))
  expectHidden(await probe(`${origin}/tasks?t=${ENCODED}`))
})

it('does not quote an argument that it refuses', async () => {
  const { url } = await serveTasks()
  for (const args of [[url, '--header', SECRET], [url, '--header-env', SECRET], [url, SECRET], [`ada:${SECRET}@x`]]) {
    expect(await probe(...args)).toMatchObject({ exitCode: 2, stderr: expect.not.stringContaining('s3cr3t') })
  }
})

it('sends nothing to another origin that a redirect, a link or a Location names', async () => {
  const other = await serveTasks()
  const credentials = ['--header', `Authorization: Bearer ${SECRET}`]
  const redirecting = await serve((app) =>
    app.use((_, response) => response.redirect(307, `${other.url}?a=${ENCODED}`)),
  )
  expect((await probe(redirecting.origin, ...credentials)).stderr).toContain(`a redirect to "${other.url}"`)

  const linking = await serveTasks((app, table) => {
    app.get('/tasks', (_, response) => response.json({ results: table.rows, next: `${other.url}?page=2` }))
    app.post('/tasks', ({ body }, response) =>
      response
        .status(201)
        .location(`${other.url}/${table.add(body).id}`)
        .end(),
    )
  })
  const { report } = await reportOn(linking.url, ...credentials, ...writing())
  expect(report).toContain('It leads to another origin, so it was not followed')
  expect(report).toContain('with the new id in the Location header')
  expect([other.requests, linking.rows]).toEqual([[], linking.original])
})

it.for<[number, string]>([
  [401, 'ok Session'],
  [403, 'warning Session'],
])('says what a dead session meets if the server answers it with %i', async ([status, finding]) => {
  const { url } = await serveTasks((app) =>
    app.use(({ headers }, response, next) => (headers.authorization ? next() : response.sendStatus(status))),
  )
  const { report } = await reportOn(...WAYS['a header']!(url))
  expect(report).toContain(`${finding} Without credentials, the list gets ${status}`)
})
