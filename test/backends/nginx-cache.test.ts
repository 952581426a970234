import { mkdir, utimes } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { withHttpCache } from 'holdfast/http-cache'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { clientFor, probe, reportOn, writing } from '../../packages/cli/probe/probe.suite.js'
import { condaPackage } from './support/conda.js'
import { freePort, inSandbox } from './support/sandbox.js'

// nginx as the origin, so that the validators, ranges and compression are its own and not a test's idea of them.
const settings = (port: number) => `
daemon off;
pid nginx.pid;
events {}
http {
  access_log off;
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path nginx-${kind};`).join('\n')}
  default_type text/plain;
  server {
    listen 127.0.0.1:${port};
    root .;
    if ($request_method = PUT) { return 204; }
    location /fresh { expires 1h; }
    location /gzip { expires -1; gzip on; gzip_vary on; gzip_types text/plain; }
    location /dated { expires -1; etag off; }
  }
}
`
const TEXT = '0123456789'.repeat(1000)

const start = () =>
  inSandbox('nginx-cache', async ({ directory, write, serve }) => {
    const nginx = `${await condaPackage('nginx', '1.30')}/bin/nginx`
    const port = await freePort()
    const base = `http://127.0.0.1:${port}`
    const config = await write('nginx.conf', settings(port))
    await serve(nginx, ['-p', directory, '-e', 'stderr', '-c', config], {
      isReady: async () => (await fetch(`${base}/nginx.pid`)).ok,
    })
    async function publish(name: string, text = TEXT, modified = new Date('2020-01-01')) {
      await mkdir(dirname(join(directory, name)), { recursive: true })
      await write(name, text)
      await utimes(join(directory, name), modified, modified)
      return `${base}/${name}`
    }
    return { publish }
  })

let nginx: Awaited<ReturnType<typeof start>>
beforeAll(async () => {
  nginx = await start()
})
afterAll(() => nginx?.stop())

function open() {
  const cached = withHttpCache(fetch, { maxBytes: 1_000_000, account: 'ada' })
  return { cached, get: async (url: string, init?: RequestInit) => (await cached(url, init)).text() }
}

test('reuses a fresh file until a PUT answers 204', async () => {
  const { cached, get } = open()
  const url = await nginx.publish('fresh-written')
  await get(url)
  await nginx.publish('fresh-written', 'new')
  expect((await cached(url, { method: 'DELETE' })).status).toBe(405)
  expect(await get(url)).toBe(TEXT)

  expect((await cached(url, { method: 'PUT', body: 'new' })).status).toBe(204)
  expect(await get(url)).toBe('new')
})

test.each([
  ['an ETag that gzip has made weak', 'gzip', expect.stringMatching(/^W\//)],
  ['Last-Modified alone', 'dated', null],
])('revalidates by %s, and notices a change', async (_name, file, etag) => {
  const { cached, get } = open()
  const url = await nginx.publish(file)
  expect((await cached(url)).headers.get('etag')).toEqual(etag)
  expect([await get(url), await get(url)]).toEqual([TEXT, TEXT])
  expect(cached.stats()).toMatchObject({ network: 3, conditionalHits: 2, bytesSaved: 2 * TEXT.length })

  await nginx.publish(file, 'changed', new Date('2021-01-01'))
  expect(await get(url)).toBe('changed')
})

test('cuts the same ranges as nginx, from a whole file and from a part', async () => {
  const url = await nginx.publish('fresh-ranges')
  const facts = async (response: Response) => [
    response.status,
    response.headers.get('content-range'),
    await response.text(),
  ]
  for (const headers of [{}, { range: 'bytes=9000-' }] as HeadersInit[]) {
    const { cached } = open()
    await cached(url, { headers })
    for (const range of ['bytes=9003-9017', 'bytes=-7', 'bytes=9991-']) {
      const init = { headers: { range } }
      expect(await facts(await cached(url, init))).toEqual(await facts(await fetch(url, init)))
    }
    expect(cached.stats().network).toBe(1)
  }
})

test('gives an old file without Cache-Control a heuristic lifetime', async () => {
  const { cached, get } = open()
  const url = await nginx.publish('plain')
  await get(url)
  expect((await cached(url)).headers.get('cache-status')).toMatch(/^holdfast; hit; ttl=86\d{3}$/)
})

test.each([
  ['plain', 'strong'],
  ['gzip', 'weak'],
])('the probe finds that the %s files have %s ETags, and cannot be written', async (folder, strength) => {
  const row = { id: 1, title: 'A task that is long enough to be compressed' }
  const url = (await nginx.publish(`${folder}-tasks/1`, JSON.stringify(row))).replace(/\/1$/, '')
  const list = ['--list', await nginx.publish(`${folder}-tasks.json`, JSON.stringify([row]))]
  const run = await reportOn(url, ...list)
  expect(run.report).toContain(`not tested Versions A row has a ${strength} ETag`)
  const { tasks, titles } = clientFor(run)
  await tasks.pull()
  expect(await titles()).toEqual([row.title])
  expect((await probe(url, ...list, ...writing())).stderr).toContain('request-failed: A create was answered with')
})
