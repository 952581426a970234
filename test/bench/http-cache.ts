// Times a fresh hit against undici's cache interceptor, and weighs the cache at ten times its budget.
// npm ci --prefix test/bench && node --expose-gc --import tsx test/bench/http-cache.ts
import { setTimeout as sleep } from 'node:timers/promises'
import { Agent, interceptors, request, fetch as undiciFetch } from 'undici'
import { withHttpCache } from '../../packages/http-cache/index.js'
import { serve } from '../caching/serve.js'

const ROUNDS = 15
const HITS_PER_ROUND = 1000
const MAX_BYTES = 16 * 2 ** 20
/** What docs/reference/http-cache.md allows on top of maxBytes. */
const OVERHEAD_BYTES = MAX_BYTES / 10

const HEADERS = { 'cache-control': 'max-age=3600', 'content-type': 'application/json', etag: '"v1"' }
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!

/** Microseconds for each hit, body read. The contenders take turns, so that a busy moment falls on all. */
async function timeHits(bodyBytes: number) {
  let served = 0
  const server = await serve((_request, response) => {
    served++
    response.writeHead(200, HEADERS).end('x'.repeat(bodyBytes))
  })
  const cached = withHttpCache(fetch, { maxBytes: MAX_BYTES, account: 'ada' })
  const dispatcher = new Agent().compose(interceptors.cache({ type: 'private' }))
  const contenders = Object.entries({
    holdfast: async () => (await cached(`${server.url}/a`)).text(),
    'undici fetch': async () => (await undiciFetch(`${server.url}/b`, { dispatcher })).text(),
    'undici request': async () => (await request(`${server.url}/c`, { dispatcher })).body.text(),
  }).map(([name, hit]) => ({ name, hit, times: [] as number[] }))

  for (let round = 0; round <= ROUNDS; round++) {
    for (const { hit, times } of contenders) {
      const startedAt = performance.now()
      for (let count = 0; count < HITS_PER_ROUND; count++) await hit()
      // The first round fills the caches and warms the compiler.
      if (round > 0) times.push(((performance.now() - startedAt) * 1000) / HITS_PER_ROUND)
    }
  }
  await Promise.all([dispatcher.close(), server.close()])
  if (served !== contenders.length) throw new Error(`${served} requests reached the server, so not all were hits.`)
  return Object.fromEntries(contenders.map(({ name, times }) => [name, Math.round(median(times))]))
}

async function liveBytes() {
  // Streams and buffers are let go by finalizers, which run between collections.
  for (let pass = 0; pass < 4; pass++) {
    gc!()
    await sleep(20)
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

/** What stays in memory after entries that weigh ten times `maxBytes` have gone through. */
async function weigh(bodyBytes: number, maxBytes = MAX_BYTES) {
  const origin = async (url: unknown) =>
    new Response(new Uint8Array(bodyBytes), {
      headers: { ...HEADERS, etag: `"${url}"`, date: new Date().toUTCString() },
    })
  const before = await liveBytes()
  const cached = withHttpCache(origin, { maxBytes, account: 'ada' })
  await cached('https://api.test/first')
  const entries = Math.ceil((10 * maxBytes) / cached.stats().tiers.memory.bytes)
  for (let entry = 0; entry < entries; entry++) await (await cached(`https://api.test/${entry}`)).arrayBuffer()
  const held = (await liveBytes()) - before
  return { entries, held, counted: cached.stats().tiers.memory.bytes }
}

await weigh(100, 2 ** 20)
const weights = []
for (const bodyBytes of [100, 10_000, 1_000_000]) weights.push({ bodyBytes, ...(await weigh(bodyBytes)) })
console.log(`Bytes in memory, with maxBytes ${MAX_BYTES}`)
console.table(weights)

const hits = []
for (const bodyBytes of [1000, 100_000])
  hits.push({ bodyBytes, ...(await timeHits(bodyBytes)) } as Record<string, number>)
console.log('Microseconds for a fresh hit')
console.table(hits)

if (weights.some(({ held }) => held > MAX_BYTES + OVERHEAD_BYTES)) throw new Error('The cache outgrew its budget.')
if (hits.some((row) => row.holdfast! > row['undici fetch']!)) throw new Error("A hit is slower than undici's.")
