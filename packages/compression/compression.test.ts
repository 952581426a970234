import { randomBytes } from 'node:crypto'
import { brotliDecompressSync, gunzipSync } from 'node:zlib'
import { brotli, type CompressionOptions, compression } from 'holdfast/compression'
import { describe, expect, test } from 'vitest'
import { offline, origin, URL_A } from '../../test/caching/origin.js'

const LARGE = JSON.stringify({ text: 'ünïcode '.repeat(500) })

function setUp(options: Partial<CompressionOptions> = {}, ...replies: Parameters<typeof origin>) {
  const server = origin(...replies, {})
  const plugin = compression({ accepts: (url) => url.hostname !== 'other.test', ...options })
  const fetch = plugin.fetch(server.fetch)
  const post = (init: RequestInit = {}, url = URL_A) => fetch(url, { method: 'POST', body: LARGE, ...init })
  const encodings = () => server.seen.map(({ headers }) => headers.get('content-encoding'))
  return { post, encodings, seen: server.seen, stats: plugin.stats }
}

describe.each([
  ['gzip', undefined, gunzipSync],
  ['br', brotli(), brotliDecompressSync],
])('%s', (encoding, backend, decode) => {
  test.each<[string, BodyInit]>([
    ['a string', LARGE],
    ['a view of part of a buffer', new TextEncoder().encode(`xx${LARGE}`).subarray(2)],
    ['an ArrayBuffer', new TextEncoder().encode(LARGE).buffer],
    ['a Blob', new Blob([LARGE], { type: 'application/json' })],
    ['URLSearchParams', new URLSearchParams({ text: LARGE })],
  ])('sends %s as fetch would, but encoded', async (_name, body) => {
    const { post, seen } = setUp({ backend })
    await post({ body, headers: { 'content-length': '1', kept: 'yes' } })
    const plain = new Response(body, { headers: { 'content-encoding': encoding, kept: 'yes' } })
    expect([...seen[0]!.headers]).toEqual([...plain.headers])
    expect(decode(seen[0]!.body as Uint8Array).toString()).toBe(await plain.text())
  })

  test('sends the same bytes on a retry, even after a restart, with no timestamp in them', async () => {
    const [before, after] = [setUp({ backend }), setUp({ backend })]
    await Promise.all([before.post(), after.post()])
    expect(after.seen[0]!.body).toEqual(before.seen[0]!.body)
    if (encoding === 'gzip') expect([...(before.seen[0]!.body as Uint8Array).slice(4, 8)]).toEqual([0, 0, 0, 0])
  })
})

test.each<[string, RequestInit, string?]>([
  ['a URL that is not accepted', {}, 'https://other.test/'],
  ['no body', { body: undefined }],
  ['a small body', { body: 'x'.repeat(1023) }],
  ['an image', { headers: { 'content-type': 'image/png' } }],
  ['a Blob of video', { body: new Blob([LARGE], { type: 'video/mp4' }) }],
  ['an archive', { headers: { 'content-type': 'application/zip' } }],
  ['a body with a digest', { headers: { 'content-digest': 'sha-256=:x:' } }],
  ['a form', { body: new FormData() }],
  ['a stream', { body: new Blob([LARGE]).stream() }],
  ['a body that would grow', { body: randomBytes(2000) }],
])('leaves %s alone', async (_name, init, url) => {
  const { post, encodings } = setUp()
  await post(init, url)
  expect(encodings()).toEqual([null])
})

test('does not encode twice', async () => {
  const { post, seen } = setUp()
  await post({ headers: { 'content-encoding': 'br' } })
  expect([seen[0]!.body, seen[0]!.headers.get('content-encoding')]).toEqual([LARGE, 'br'])
})

test('sends plain when the backend fails', async () => {
  const { post, seen, stats } = setUp({
    backend: { encoding: 'zstd', compress: () => Promise.reject(new Error('no')) },
  })
  await post()
  expect(seen[0]!.body).toBe(LARGE)
  expect(stats().requests).toMatchObject({ failed: 1, skipped: 1, compressed: 0 })
})

describe('a 415', () => {
  test('is answered by sending plain, from then on, to that origin only', async () => {
    const { post, encodings, seen } = setUp({}, { status: 415 })
    expect((await post()).status).toBe(200)
    await post({}, 'https://api.test/b')
    await post({}, 'https://second.test/a')
    expect(encodings()).toEqual(['gzip', null, null, 'gzip'])
    expect(seen[1]!.body).toBe(LARGE)
  })

  test('that the plain body gets too is passed on, and not remembered', async () => {
    const { post, encodings } = setUp({}, { status: 415 }, { status: 415 })
    expect((await post()).status).toBe(415)
    await post()
    expect(encodings()).toEqual(['gzip', null, 'gzip'])
  })

  test('from another path does not change the bytes of a retry', async () => {
    const { post, seen } = setUp({}, offline, { status: 415 })
    await expect(post()).rejects.toThrow('fetch failed')
    await post({}, 'https://api.test/b')
    await post()
    expect(seen[3]!.body).toEqual(seen[0]!.body)
  })

  test('after a redirect does not repeat the request', async () => {
    const { post, seen } = setUp({}, { status: 415, facts: { redirected: true } })
    expect([(await post()).status, seen.length]).toEqual([415, 1])
  })
})

test('refuses options that cannot work', () => {
  const invalid = expect.objectContaining({ code: 'invalid-config' })
  expect(() => compression({} as any)).toThrow(invalid)
  expect(() => setUp({ minBytes: Number.NaN })).toThrow(invalid)
  expect(() => brotli({ quality: 12 })).toThrow(invalid)
})
