import { once } from 'node:events'
import type { RequestListener } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { gunzipSync, gzipSync } from 'node:zlib'
import { compression } from 'holdfast/compression'
import { withHttpCache } from 'holdfast/http-cache'
import { expect, onTestFinished, test } from 'vitest'
import { deferred, FRESH } from './origin.js'
import { serve } from './serve.js'

async function setUp(listener: RequestListener) {
  const server = await serve(listener)
  onTestFinished(server.close)
  return { url: `${server.url}/a`, cached: withHttpCache(fetch, { maxBytes: 200_000, account: 'ada' }) }
}

test('a hit and its clone look like the response that fetch gave', async () => {
  const { url, cached } = await setUp((_request, response) => {
    response.writeHead(200, 'Fine', { ...FRESH, 'content-encoding': 'gzip', 'set-cookie': ['a=1', 'b=2'] })
    response.end(gzipSync('decoded'))
  })
  const facts = async (response: Response) => {
    const { url, type, redirected, status, statusText, headers } = response
    return { url, type, redirected, status, statusText, cookies: headers.getSetCookie(), body: await response.text() }
  }
  const expected = await facts(await fetch(url))
  const [miss, hit] = [await cached(url), await cached(url)]
  expect(await Promise.all([hit.clone(), hit, miss].map(facts))).toEqual([expected, expected, expected])
  expect(cached.stats().network).toBe(1)
})

test('does not store under one URL what a redirect found at another', async () => {
  const { url, cached } = await setUp((request, response) => {
    if (request.url === '/a') response.writeHead(302, { location: '/b' }).end()
    else response.writeHead(200, FRESH).end('b')
  })
  await cached(url)
  const response = await cached(url, { signal: new AbortController().signal })
  expect([response.redirected, response.url.at(-1), cached.stats().hits]).toEqual([true, 'b', 0])
})

test('never stores a body that broke off', async () => {
  let requests = 0
  const { url, cached } = await setUp((_request, response) => {
    response.writeHead(200, { ...FRESH, 'content-length': 5 })
    if (++requests === 1) response.write('wh', () => response.destroy())
    else response.end('whole')
  })
  await expect(cached(url)).rejects.toThrow(TypeError)
  expect(await (await cached(url)).text()).toBe('whole')
})

test('passes a body that is too large on intact, without storing it', async () => {
  const body = Buffer.from(Array.from({ length: 100_000 }, (_, line) => line).join())
  const { url, cached } = await setUp((_request, response) => {
    response.writeHead(200, { ...FRESH, 'content-encoding': 'gzip' }).write(gzipSync(body))
    response.end()
  })
  expect(body.equals(Buffer.from(await (await cached(url)).arrayBuffer()))).toBe(true)
  expect(cached.stats().tiers.memory.bytes).toBe(0)
})

test('stops reading an expanding body at the limit', async () => {
  let [pulled, cancelled] = [0, false]
  const endless = new ReadableStream({
    pull(controller) {
      pulled += 10_000
      controller.enqueue(new Uint8Array(10_000))
    },
    cancel() {
      cancelled = true
    },
  })
  const small = { ...FRESH, 'content-encoding': 'gzip', 'content-length': '20000' }
  const cached = withHttpCache(async () => new Response(endless, { headers: small }), { maxBytes: 200_000 })
  await (await cached('https://api.test/')).body!.cancel()
  await expect.poll(() => cancelled).toBe(true)
  expect(pulled).toBeLessThan(150_000)
})

test('an abort after the headers ends the body and the connection', async () => {
  const closed = deferred<unknown>()
  const { url, cached } = await setUp((_request, response) => {
    closed.resolve(once(response, 'close'))
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n')
  })
  const controller = new AbortController()
  const reader = (await cached(url, { signal: controller.signal })).body!.getReader()
  await reader.read()
  controller.abort(new Error('left'))
  await expect(reader.read()).rejects.toThrow('left')
  await closed.promise
})

test('compression reports the sizes that the server saw and sent', async () => {
  const [sent, answer] = ['request '.repeat(1000), 'response '.repeat(1000)]
  const encodedAnswer = gzipSync(answer)
  let received = Buffer.alloc(0)
  const { url } = await setUp((request, response) => {
    void buffer(request).then((body) => {
      const length = request.method === 'POST' ? { 'content-length': encodedAnswer.length } : {}
      if (request.method === 'POST') received = body
      response.writeHead(200, { 'content-encoding': 'gzip', ...length }).end(encodedAnswer)
    })
  })
  const plugin = compression({ accepts: () => true })
  const response = await plugin.fetch(fetch)(url, { method: 'POST', body: sent })
  expect([response.clone().url, await response.text()]).toEqual([url, answer])
  await (await plugin.fetch(fetch)(url)).text()

  expect(gunzipSync(received).toString()).toBe(sent)
  expect(plugin.stats()).toMatchObject({
    requests: { compressed: 1, originalBytes: 8000, wireBytes: received.length },
    responses: {
      count: 2,
      decodedBytes: 18_000,
      measured: { count: 1, wireBytes: encodedAnswer.length, decodedBytes: 9000 },
    },
  })
  expect(plugin.stats().requests.encodeMs).toBeGreaterThan(0)
})
