import { collection } from 'holdfast'
import { cursorPaging, rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { record } from '../support/world.js'

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, n) => from + n)

/** A chat whose first page is the newest. It shows either oldest first, and grows at its start, or newest first. */
describe.each(['asc', 'desc'] as const)('a history in %s order', (order) => {
  const older = order === 'asc' ? 'prepend' : 'append'
  const newer = order === 'asc' ? 'append' : 'prepend'

  function chat() {
    const server = { ids: range(1, 90), isOnline: true, requests: 0 }
    const fetch = async (url: any) => {
      if (!server.isOnline) throw new TypeError('Failed to fetch')
      server.requests++
      const { pathname, searchParams } = new URL(url)
      if (pathname === '/feed')
        return Response.json(server.ids.filter((id) => id > 90).map((id) => ({ id, sequence: id })))
      const ids = server.ids.filter((id) => id < Number(searchParams.get('before') ?? Infinity)).slice(-20)
      const items = ids.map((id) => ({ id, sequence: id }))
      return Response.json({
        items: order === 'asc' ? items : items.reverse(),
        older: ids[0] === server.ids[0] ? null : ids[0],
      })
    }
    const cursor = (body: any) => body.older
    const remote = rest('/messages', {
      unwrap: (body) => body.items,
      paging: cursorPaging({
        param: 'before',
        ...(order === 'asc' ? { next: () => null, previous: cursor } : { next: cursor }),
      }),
      changes: { request: () => ({ method: 'GET', path: '/feed' }), read: (items) => ({ items, cursor: undefined }) },
    })
    const device = testDevice({
      http: { baseUrl: 'https://api.test', fetch },
      collections: { messages: collection({ schema: z.object({ sequence: z.number() }), remote }) },
    })
    onTestFinished(device.close)

    async function open(client = device.client, options = {}) {
      const pager = client.collections.messages.pager({ pageSize: 20, orderBy: { sequence: order }, ...options })
      const states = record(pager.state$)
      await expect.poll(() => states.at(-1)?.refresh.status ?? 'loading').not.toBe('loading')
      const idsOf = ({ rows }: any) => rows.map(({ id }: any) => id).sort((a: number, b: number) => a - b)
      const scroll = async (pages: number, direction: 'append' | 'prepend' = older) => {
        for (let page = 0; page < pages; page++) await pager[direction]()
      }
      return { pager, states, scroll, idsOf, ids: () => idsOf(states.at(-1)), state: () => states.at(-1)! }
    }
    async function reload(isOnline: boolean, options = {}) {
      server.isOnline = isOnline
      return open(await device.restart(), options)
    }
    return { server, device, open, reload }
  }

  it.each([0, 5])('is still there offline after a reload online, with %d new messages', async (count) => {
    const { server, open, reload } = chat()
    await (await open()).scroll(4)
    server.ids = range(1, 90 + count)
    expect((await reload(true)).ids()).toEqual(range(71 + count, 90 + count))
    const offline = await reload(false)
    await offline.scroll(5)
    expect([offline.ids(), offline.state()[older]]).toEqual([server.ids, { status: 'not-loading', endReached: true }])
  })

  it('keeps the messages that came by the feed, however many', async () => {
    const { server, device, open, reload } = chat()
    await (await open()).scroll(4)
    server.ids = range(1, 150)
    await device.client.collections.messages.pull()
    await reload(true)
    const offline = await reload(false)
    await offline.scroll(8)
    expect(offline.ids()).toEqual(server.ids)
  })

  it('checks a kept page with the server when the reader reaches it', async () => {
    const { server, open, reload } = chat()
    await (await open()).scroll(4)
    server.ids = [...range(1, 60), ...range(66, 90)].filter((id) => id !== 30)
    const view = await reload(true)
    const before = server.requests
    await view.scroll(1)
    expect([view.ids().filter((id: number) => id > 55), server.requests - before]).toEqual([
      server.ids.filter((id) => id > 55),
      1,
    ])
    await view.scroll(4)
    expect([view.ids(), view.state()[older]]).toEqual([server.ids, { status: 'not-loading', endReached: true }])
  })

  it('pages on without an error if the network goes after the refresh', async () => {
    const { server, open, reload } = chat()
    await (await open()).scroll(4)
    const view = await reload(true)
    server.isOnline = false
    await view.scroll(5)
    expect([view.ids(), view.state()[older].status]).toEqual([server.ids, 'not-loading'])
  })

  it('shows no stored page across a gap, and closes the gap online', async () => {
    const { server, open, reload } = chat()
    await (await open()).scroll(4)
    server.ids = range(1, 150)
    await reload(true)
    const offline = await reload(false)
    await offline.scroll(2)
    expect(offline.ids()).toEqual(range(131, 150))

    await (await reload(true)).scroll(3)
    const again = await reload(false)
    await again.scroll(8)
    expect(again.ids()).toEqual(server.ids)
  })

  describe.each([5, 60])('that is being read while %d messages arrive', (count) => {
    it.each(['the network comes back', 'a second tab opens'])('stays on screen when %s', async (when) => {
      const { server, device, open, reload } = chat()
      await (await open()).scroll(4)
      const view = await reload(when === 'a second tab opens', { maxSize: 40 })
      await view.scroll(3)
      const [shown, from] = [view.ids(), view.states.length]
      expect(shown).toEqual(range(11, 50))

      Object.assign(server, { ids: range(1, 90 + count), isOnline: true })
      await (when === 'a second tab opens' ? open(device.openTab()) : view.pager.retry())
      await expect
        .poll(() => [view.state().lastSyncedAt !== undefined, view.state()[older].status])
        .toEqual([true, 'not-loading'])
      expect(view.states.slice(from - 1).map(view.idsOf)).toEqual(view.states.slice(from - 1).map(() => shown))

      await view.scroll(6, newer)
      expect(view.ids()).toEqual(range(51 + count, 90 + count))
    })

    it('gains them if it showed the newest, and goes back to the first page on its own refresh', async () => {
      const { server, device, open } = chat()
      const view = await open()
      await view.scroll(1)
      server.ids = range(1, 90 + count)
      await open(device.openTab())
      await expect.poll(view.ids).toEqual(range(51, 90 + count))
      await view.pager.refresh()
      expect(view.ids()).toEqual(range(71 + count, 90 + count))
    })
  })
})
