import { expect, it, onTestFinished } from 'vitest'
import { startFaultProxy } from '../../support/fault-proxy.js'
import { startCouchDb } from './couchdb.js'
import { startGitea } from './gitea.js'

it('starts a Gitea whose links lead through the proxy, and whose token can be revoked', async () => {
  const gitea = await startGitea()
  onTestFinished(gitea.stop)
  const proxy = await startFaultProxy(gitea.url)
  onTestFinished(proxy.stop)
  const token = await gitea.createToken()
  const headers = { Authorization: `token ${token.value}`, 'Content-Type': 'application/json' }
  const call = (path, body?) =>
    fetch(`${proxy.url}/api/v1${path}`, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) })

  const issues = `/repos/${gitea.username}/plans/issues`
  await call('/user/repos', { name: 'plans' })
  for (const title of ['one', 'two']) await call(issues, { title })
  expect((await call(`${issues}?limit=1`)).headers.get('Link')).toContain(
    `<${proxy.url}/api/v1${issues}?limit=1&page=2>`,
  )

  await gitea.revokeToken(token)
  expect((await call('/user')).status).toBe(401)
  await gitea.stop()
  await expect(fetch(gitea.url)).rejects.toThrow()
})

it('starts a CouchDB whose ETags nginx weakens', async () => {
  const { url, directUrl, headers, stop } = await startCouchDb()
  onTestFinished(stop)
  await fetch(`${url}/plans`, { method: 'PUT', headers })
  const { rev } = await (await fetch(`${url}/plans/a%2Fb`, { method: 'PUT', headers, body: '{"title":"one"}' })).json()

  const [proxied, direct] = await Promise.all([url, directUrl].map((base) => fetch(`${base}/plans/a%2Fb`, { headers })))
  expect(Object.fromEntries(proxied.headers)).toMatchObject({ 'content-encoding': 'gzip', etag: `W/"${rev}"` })
  expect(direct.headers.get('ETag')).toBe(`"${rev}"`)
  expect((await (await fetch(`${url}/plans/_changes`, { headers })).json()).results).toMatchObject([{ id: 'a/b' }])

  await stop()
  for (const base of [url, directUrl]) await expect(fetch(base)).rejects.toThrow()
})
