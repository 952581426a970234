import { collection } from 'holdfast'
import { rest, updatedSince } from 'holdfast/rest'
import { testDevice, virtualClock } from 'holdfast/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { type ApiSetting, ORDERS, PAGINGS, timeFilteredApi } from '../support/time-filtered-api.js'

const MINUTE = 60_000
const DAY = 24 * 60 * MINUTE
const PAGED = ['numbered', 'offset', 'link', 'nextUrl', 'cursor'] as const

/** The device's clock is years ahead of the server's. The API starts with `count` rows, stamped an hour apart. */
function setUp(setting: ApiSetting = {}, count = 0, options: Partial<Parameters<typeof updatedSince>[0]> = {}) {
  const api = timeFilteredApi(setting)
  for (let index = 0; index < count; index++) {
    api.now += 60 * MINUTE
    api.save()
  }
  const clock = virtualClock()
  const remote = rest('/tasks', {
    paging: PAGINGS[setting.paging ?? 'none'],
    unwrap: (body, { kind }) => (kind === 'list' ? body.results : body),
    changes: updatedSince({ param: 'since', field: 'updated_at', isDeleted: (item) => item.deleted, ...options }),
  })
  const device = testDevice({
    collections: { tasks: collection({ schema: z.object({ title: z.string() }), remote }) },
    http: { baseUrl: 'https://api.test', fetch: api.fetch },
    now: clock.now,
  })
  onTestFinished(device.close)
  return {
    api,
    clock,
    device,
    /** Pulls, and returns the requests that it took. */
    async pull(): Promise<URL[]> {
      api.asked.length = 0
      await device.client.collections.tasks.pull()
      return [...api.asked]
    },
    async stored(): Promise<Record<string, string>> {
      const rows = await device.client.collections.tasks.find()
      return Object.fromEntries(rows.map(({ id, data }) => [id, data.title]))
    },
    onServer: () => Object.fromEntries([...api.rows.values()].map(({ id, title }) => [id, title])),
  }
}

const isLaterPage = ({ search }: URL): boolean => /page=[2-9]|offset=[1-9]|after=/.test(search)

describe('the time that is sent', () => {
  it.each<[string | number, string]>([
    ['2021-03-04T10:20:30Z', '2021-03-04T10:15:29Z'],
    ['2021-03-04T10:20:30.123456+05:30', '2021-03-04T10:15:30.000000+05:30'],
    ['2021-03-04T00:02:30.5-0800', '2021-03-03T23:57:30.0-0800'],
    ['2021-03-04 10:20:30.25+02', '2021-03-04 10:15:30.00+02'],
    ['2021-03-04 10:20:30 UTC', '2021-03-04 10:15:29 UTC'],
    ['2021-03-04 10:20:30', '2021-03-04 10:15:29'],
    [1614853230, '1614852929'],
    ['1614853230.5', '1614852930'],
    [1614853230123, '1614852930000'],
    [1614853230123456, '1614852930000000'],
  ])('has the form of %j', async (updated_at, since) => {
    const { api, pull } = setUp()
    const results = [null, updated_at, '0000-00-00 00:00:00'].map((time, id) => ({ id, title: '', updated_at: time }))
    api.before = () => Response.json({ results })
    expect((await pull())[0]?.search).toBe('')
    expect((await pull())[0]?.searchParams.get('since')).toBe(since)
  })

  it('is not moved into the future by one row', async () => {
    const { api, pull, stored, onServer } = setUp({ dateSkewMs: 0 }, 1)
    api.save({ at: api.now + 365 * DAY })
    await pull()
    api.save()
    await pull()
    expect(await stored()).toEqual(onServer())
  })

  it.each([undefined, 'yesterday', '2021-03-04'])('cannot be taken from %j', async (updated_at) => {
    const { api, pull } = setUp()
    api.before = () => Response.json({ results: [{ id: 1, title: '', updated_at }] })
    await expect(pull()).rejects.toMatchObject({
      code: 'invalid-response',
      message: expect.stringContaining("no time in the items' updated_at"),
    })
  })
})

it.each([undefined, 0, DAY, -DAY])('gets ties and late commits, with a Date that is off by %s', async (dateSkewMs) => {
  const { api, pull, stored, onServer } = setUp({ dateSkewMs }, 3)
  await pull()
  api.save()
  await pull()
  api.now += MINUTE
  api.save({}, 5 * MINUTE)
  await pull()
  expect(await stored()).toEqual(onServer())
})

describe.each(PAGED)('with %s paging', (paging) => {
  it('gets a row that a deletion has moved to a page that was already read', async () => {
    const { api, pull, stored, onServer } = setUp({ paging, order: 'newestTime' }, 7)
    api.before = (url) => isLaterPage(url) && api.rows.delete(7)
    await pull()
    expect(await stored()).toMatchObject(onServer())
  })

  it('ends at a page that is past the end, and gets the row that was on it', async () => {
    const { api, pull, stored, onServer } = setUp({ paging, order: 'newestTime' }, 4)
    api.before = (url) => isLaterPage(url) && api.rows.delete(4)
    await pull()
    expect(await stored()).toMatchObject(onServer())
  })

  it('gets a change to the first page of a pass that is resumed days later', async () => {
    const { api, device, pull, stored, onServer } = setUp({ paging, dateSkewMs: 0 }, 8)
    api.before = (url) => isLaterPage(url) && Response.json({}, { status: 500 })
    await expect(pull()).rejects.toThrow()
    await device.restart()
    api.now += DAY
    api.save({ id: 1, title: 'Early' })
    api.now += DAY
    api.save({ id: 8, title: 'Late' })
    api.before = () => undefined
    await pull()
    expect(await stored()).toEqual(onServer())
  })

  it('needs one request once the rows of a large import are older than the overlap', async () => {
    const { api, pull } = setUp({ paging, dateSkewMs: 0, isInclusive: true })
    for (let index = 0; index < 10; index++) api.save()
    await pull()
    api.now += 10 * MINUTE
    await pull()
    await pull()
    expect(await pull()).toHaveLength(1)
  })

  it('makes at most three passes, however often rows are deleted', async () => {
    const { api, pull } = setUp({ paging }, 30)
    api.before = () => api.rows.delete(Math.min(...api.rows.keys()))
    expect((await pull()).filter((url) => !isLaterPage(url)).length).toBeLessThanOrEqual(3)
  })

  it('fails if later pages always fail, and recovers afterwards', async () => {
    const { api, pull, stored, onServer } = setUp({ paging }, 7)
    api.before = (url) => isLaterPage(url) && Response.json({}, { status: 400 })
    await expect(pull()).rejects.toMatchObject({ httpStatus: 400 })
    api.before = () => undefined
    await pull()
    expect(await stored()).toEqual(onServer())
  })
})

it.each(['id', 'newestId'] as const)('moves on although rows keep changing, if sorted by %s', async (order) => {
  const { api, pull } = setUp({ paging: 'numbered', order }, 10)
  api.before = (url) => {
    api.now += 1000
    api.save(isLaterPage(url) ? { id: 2 } : {})
  }
  await pull()
  expect((await pull())[0]?.searchParams.has('since')).toBe(true)
})

it('fails if the server ignores the page number', async () => {
  const { api, pull } = setUp({ paging: 'numbered' })
  api.before = () => Response.json({ results: [{ id: 1, title: '', updated_at: 1614853230 }] })
  await expect(pull()).rejects.toThrow(/same page again/)
})

describe('a deleted row', () => {
  it('goes when the next full listing is due', async () => {
    const { api, clock, pull, stored } = setUp({}, 2)
    await pull()
    api.rows.delete(1)
    await pull()
    expect(await stored()).toHaveProperty('1')
    clock.advance(DAY + 1)
    await pull()
    expect(await stored()).toEqual({ 2: 'Task 2' })
  })

  it('goes at once with isDeleted, and no listing or read brings it back', async () => {
    const { api, clock, device, pull, stored } = setUp({}, 2)
    await pull()
    api.save({ id: 1, deleted: true })
    await pull()
    expect(await stored()).toEqual({ 2: 'Task 2' })
    clock.advance(40 * DAY)
    await device.client.collections.tasks.pull({ full: true })
    await device.client.collections.tasks.pullRow({ id: 1 })
    expect(await stored()).toEqual({ 2: 'Task 2' })
  })
})

it.each([{ param: '' }, { field: undefined }, { overlapMs: -1 }, { relistEveryMs: 0 }, { isDeleted: 'x' }])(
  'refuses %j at start-up',
  (wrong) => {
    expect(() => updatedSince({ param: 'a', field: 'b', ...wrong } as never)).toThrow(Object.keys(wrong)[0])
  },
)

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 60) }, (_, seed) => seed)

it.each(SEEDS)('misses no row while the server changes between pages, with seed %d', async (seed) => {
  let state = Math.imul(seed + 1, 0x9e3779b9)
  const below = (limit: number): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * limit)
  }
  const oneOf = <T>(values: readonly T[]): T => values[below(values.length)] as T
  const overlapMs = oneOf([0, 5 * MINUTE])
  const setting: ApiSetting = {
    paging: PAGED[seed % PAGED.length],
    order: oneOf(Object.keys(ORDERS) as (keyof typeof ORDERS)[]),
    isInclusive: oneOf([true, false]),
    dateSkewMs: oneOf([undefined, 0, DAY, -MINUTE]),
  }
  // The device's clock stands still, so no full listing can make up for a missed row.
  const { api, device, pull, stored, onServer } = setUp(setting, 4 + below(12), { overlapMs })
  const changeOdds = oneOf([2, 4, 10])
  function change(): void {
    api.now += oneOf([0, 0, 1000, MINUTE, 20 * MINUTE, DAY])
    const id = oneOf([...api.rows.keys()])
    const title = String(below(1e6))
    const kind = below(4)
    if (kind === 0) api.rows.delete(id)
    else api.save(kind === 1 || id === undefined ? { title } : { id, title }, oneOf([0, overlapMs]))
  }

  for (let round = 0; round < 3; round++) {
    api.before = () => {
      while (below(changeOdds + 1) === 0) change()
      return below(15) === 0 && Response.json({}, { status: 500 })
    }
    for (let count = below(8); count > 0; count--) change()
    for (let pulls = 0; pulls < 2; pulls++) await pull().catch(() => device.restart())

    // The first of these pulls may only finish a pass that was cut off.
    api.before = () => undefined
    await pull()
    await pull()
    expect(await stored(), JSON.stringify(setting)).toMatchObject(onServer())
  }
})
