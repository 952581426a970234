import type { Parcel } from 'holdfast'
import { type BackgroundSendOptions, backgroundSync, sendInBackground } from 'holdfast/scheduler'
import { schedulerContract } from 'holdfast/testing'
import { deleteDB } from 'idb'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'

const HOUR = 3_600_000
const server = vi.fn<(request: Request) => Response | Promise<Response>>()
const sent = (): string[] => server.mock.calls.map(([{ url }]) => url.split('/').at(-1)!)

const alarmOf = (account: string, job: 'send' | 'pull', name?: string) =>
  backgroundSync({ name }).start(() => {}, { account, job })
const courierOf = (account: string, name?: string) => alarmOf(account, 'send', name).courier!
const courier = courierOf('ada')
const attempts = async (): Promise<number[]> => (await courier.recall()).map(({ attempts }) => attempts)
const queueNames = async (): Promise<string[]> =>
  (await indexedDB.databases()).map(({ name }) => name!).filter((name) => name.startsWith('holdfast-parcels'))

const parcel = (id: string, changes: Partial<Parcel> = {}): Parcel => ({
  operationId: id,
  url: `${location.origin}/${id}`,
  method: 'POST',
  headers: { 'idempotency-key': id },
  body: '{}',
  repeatableUntil: Number.POSITIVE_INFINITY,
  maybeApplied: false,
  ...changes,
})

/** Fires a `sync` event as the browser would, and settles with its `waitUntil`. test/e2e uses a real service worker. */
async function fire(options: BackgroundSendOptions = {}, tag = 'holdfast'): Promise<void> {
  const listen = vi.spyOn(globalThis, 'addEventListener').mockImplementation(() => {})
  sendInBackground(options)
  const listener = listen.mock.lastCall![1] as (event: object) => void
  listen.mockRestore()
  const waitUntil = vi.fn()
  listener({ tag, waitUntil })
  await waitUntil.mock.lastCall?.[0]
}

beforeEach(() => {
  server.mockReset().mockImplementation(() => Response.json({ id: 1 }, { status: 201, headers: { etag: '"1"' } }))
  vi.stubGlobal('fetch', async (url: string, init: RequestInit) => server(new Request(url, init)))
})

afterEach(async () => {
  vi.useRealTimers()
  vi.unstubAllGlobals()
  for (const name of await queueNames()) await deleteDB(name)
})

describe('with a courier, the scheduler', () => {
  beforeEach(() => void vi.useFakeTimers())
  for (const check of schedulerContract())
    it(check.name, () => check.run(() => ({ scheduler: backgroundSync(), advance: vi.advanceTimersByTime })))
})

describe('the courier', () => {
  it('serves only the sending alarm', () => {
    expect(alarmOf('ada', 'pull').courier).toBeUndefined()
  })

  it('holds exactly the last list, and keeps what it knows of each parcel', async () => {
    await courier.hold([parcel('a'), parcel('b')])
    await fire()
    await courier.hold([parcel('b'), parcel('c')])
    expect(await courier.recall()).toMatchObject([
      { operationId: 'b', attempts: 1, answer: { status: 201 } },
      { operationId: 'c', attempts: 0, answer: undefined },
    ])
  })

  it('forgets an answer when the operation comes back with another request', async () => {
    await courier.hold([parcel('a')])
    await fire()
    await courier.hold([parcel('a', { body: '{"merged":true}' })])
    expect(await courier.recall()).toEqual([{ operationId: 'a', attempts: 0 }])
  })

  it('waits for the request under way when recalled, and sends no more until it is asked to hold again', async () => {
    let recalled!: Promise<number[]>
    server.mockImplementationOnce(async () => {
      recalled = attempts()
      await expect.poll(async () => (await navigator.locks.query()).pending).not.toEqual([])
      return new Response(null, { status: 204 })
    })
    await courier.hold([parcel('a'), parcel('b')])
    await fire()
    await fire()
    expect([await recalled, sent()]).toEqual([[1, 0], ['a']])
    expect((await courier.recall())[0]).toMatchObject({ answer: { status: 204 } })

    await courier.hold([parcel('a'), parcel('b')])
    await fire()
    expect(sent()).toEqual(['a', 'b'])
  })

  it('goes on sending the others when one parcel is recalled', async () => {
    await courier.hold([parcel('a'), parcel('b')])
    expect(await courier.recall('a')).toEqual([{ operationId: 'a', attempts: 0 }])
    await fire()
    expect(sent()).toEqual(['b'])
  })

  it('leaves no database once it holds nothing, even in the middle of a round', async () => {
    await courier.hold([parcel('a')])
    await fire({ headers: () => courier.hold([]).then(() => ({})) })
    expect([await courier.recall(), await queueNames(), sent()]).toEqual([[], [], []])
  })

  it('keeps accounts and apps apart, whatever their names', async () => {
    const odd = '"],\ud800/'
    await courier.hold([parcel('a')])
    await courierOf(odd).hold([parcel('b')])
    await courierOf('ada', 'other app').hold([])
    const headers = vi.fn((account: string) => (account === odd ? {} : undefined))
    await fire({ headers })
    expect([sent(), await attempts()]).toEqual([['b'], [0]])
  })
})

describe('the worker', () => {
  it('sends each parcel once, with the credentials of that moment, and does not follow redirects', async () => {
    let tokens = 0
    await courier.hold([parcel('a', { credentials: 'include' }), parcel('b')])
    const options = { headers: (account: string) => ({ Authorization: `${account} ${++tokens}` }) }
    await fire(options)
    await fire(options)
    const [first, second] = server.mock.calls.map(([request]) => request)
    expect([first!.method, first!.redirect, first!.credentials]).toEqual(['POST', 'manual', 'include'])
    expect([first!.headers.get('idempotency-key'), await first!.text()]).toEqual(['a', '{}'])
    expect([sent(), second!.headers.get('authorization')]).toEqual([['a', 'b'], 'ada 2'])
  })

  it('sends once when two events overlap', async () => {
    await courier.hold([parcel('a'), parcel('b')])
    await Promise.all([fire(), fire()])
    expect(sent()).toEqual(['a', 'b'])
  })

  it.each<[string, BackgroundSendOptions, string?]>([
    ['the account is signed out', { headers: () => undefined }],
    ["the cookies are another account's", { whoami: async () => 'bob' }],
    ["the event is the app's own", {}, 'other tag'],
  ])('sends nothing when %s', async (_, options, tag) => {
    await courier.hold([parcel('a')])
    await fire(options, tag)
    expect([sent(), await attempts()]).toEqual([[], [0]])
  })

  it.each<[string, (request: Request) => Response | Promise<Response>]>([
    ['a network failure', () => Promise.reject(new TypeError('Failed to fetch'))],
    ['a timeout', ({ signal }) => new Promise((_, reject) => signal.addEventListener('abort', reject))],
    ['a redirect', () => Object.defineProperty(new Response(), 'type', { value: 'opaqueredirect' })],
    ['a captive portal', () => new Response('<html>', { headers: { 'content-type': 'text/html' } })],
    ['a 502', () => new Response(null, { status: 502 })],
  ])('stops at %s, and has the browser try again', async (_, fault) => {
    server.mockImplementationOnce(fault)
    await courier.hold([parcel('a'), parcel('b')])
    await expect(fire({ timeoutMs: 50 })).rejects.toBeDefined()
    expect(sent()).toEqual(['a'])
    await fire({ whoami: async () => 'ada' })
    expect(await attempts()).toEqual([2, 1])
  })

  it('goes on past a 500 and a 422, and tries only the 500 again', async () => {
    for (const status of [500, 422]) server.mockReturnValueOnce(new Response(null, { status }))
    await courier.hold([parcel('a'), parcel('b'), parcel('c')])
    await expect(fire()).rejects.toThrow('500')
    await fire()
    expect(sent()).toEqual(['a', 'b', 'c', 'a'])
  })

  it.each([401, 429, 503])('leaves the rest to a page after a %i', async (status) => {
    server.mockReturnValueOnce(new Response(null, { status, headers: { 'retry-after': '60' } }))
    await courier.hold([parcel('a'), parcel('b')])
    await fire()
    await fire()
    expect(await courier.recall()).toMatchObject([{ attempts: 1, answer: { status } }, { attempts: 0 }])
  })

  it('sends a parcel whose key has expired only if nobody has before', async () => {
    const [expired, live] = [{ repeatableUntil: Date.now() - 1 }, { repeatableUntil: Date.now() + HOUR }]
    await courier.hold([
      parcel('a', { ...expired, maybeApplied: true }),
      parcel('b', expired),
      parcel('c', { ...live, maybeApplied: true }),
    ])
    server.mockRejectedValueOnce(new TypeError('Failed to fetch'))
    await expect(fire()).rejects.toThrow()
    await fire()
    expect(sent()).toEqual(['b', 'c'])
  })

  it('takes a clock that has gone back for an expired key', async () => {
    const keyed = parcel('a', { repeatableUntil: Date.now() + HOUR, maybeApplied: true })
    await courier.hold([keyed, parcel('b', { maybeApplied: true })])
    vi.setSystemTime(Date.now() - HOUR)
    await fire()
    expect(sent()).toEqual(['b'])
  })

  it('stops reading an endless answer, and leaves the request to a page', async () => {
    server.mockReturnValueOnce(new Response(new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(999)) })))
    await courier.hold([parcel('a'), parcel('b')])
    await fire()
    await fire()
    expect(await courier.recall()).toMatchObject([{ attempts: 1, answer: undefined }, { answer: { status: 201 } }])
  })

  it('stores no credential that an answer holds', async () => {
    const headers = { etag: '"1"', 'x-pass': 'secret', 'x-renewed-token': 'secret' }
    server.mockReturnValueOnce(new Response(new Uint8Array([7]), { headers }))
    server.mockReturnValueOnce(new Response('secret has expired', { status: 401, headers }))
    await courier.hold([parcel('a'), parcel('b')])
    await fire({ headers: () => ({ 'X-Pass': 'secret' }) })
    const answers = (await courier.recall()).map(({ answer }) => [answer!.headers, [...new Uint8Array(answer!.body)]])
    expect(answers).toEqual([
      [[['etag', '"1"']], [7]],
      [[], []],
    ])
  })

  it.each([{ headers: {} }, { whoami: 'ada' }, { timeoutMs: 0 }, { responseBytes: '1' }])('refuses %o', (options) => {
    expect(() => sendInBackground(options as any)).toThrow(`\`${Object.keys(options)[0]}\` must be`)
  })
})
