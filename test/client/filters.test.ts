import { codec, Schema } from 'holdfast/schema'
import { sqlite } from 'holdfast/sqlite'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { inspections, labelOf } from '../support/inspections.js'
import { record } from '../support/world.js'

const MAX_DEPTH = 10
const VALUES = {
  yes: true,
  one: 1,
  text: '1',
  object: { has: 1 },
  json: '{"has":1}',
  list: [1, 'a', null],
  none: undefined,
  lodz: 'ŁÓDŹ nad',
  decomposed: 'Cre\u0300me',
}

describe.each([[[]], [[['extra'], ['extra.*'], ['siteId'], ['tags']]]])('a where, with the indexes %j,', (indexes) => {
  it.each([
    [{ extra: true }, 'yes'],
    [{ extra: 1 }, 'one'],
    [{ extra: { in: [1, '{"has":1}', null] } }, 'one json none'],
    [{ extra: { gte: 1, lt: 2 } }, 'one'],
    [{ extra: { has: 1 } }, 'object list'],
    [{ extra: { hasAny: ['a', 'b'] } }, 'list'],
    [{ extra: { has: true } }, ''],
    [{ 'extra.has': 1 }, 'object'],
    [{ 'extra.*': 'a' }, 'list'],
    [{ extra: { contains: 'lodz' } }, 'lodz'],
    [{ extra: { contains: 'CRÈ' } }, 'decomposed'],
    [{ extra: { contains: '%' } }, ''],
    [{ extra: { startsWith: 'nad' } }, ''],
    [{ extra: { startsWith: '{"HAS' } }, 'json'],
    [{ OR: [{ extra: true }, { title: 'none' }] }, 'yes none'],
    [{ OR: [] }, ''],
    [{ AND: [{ title: { contains: 'o' } }, { title: { contains: 'n' } }], NOT: { extra: null } }, 'one json'],
    [{ NOT: { extra: { gt: 0 } } }, 'yes none'],
  ])('%j finds "%s"', async (where, expected) => {
    const app = inspections({ inspections: { indexes } })
    await app.add('inspections', ...Object.entries(VALUES).map(([title, extra]) => ({ title, extra })))
    expect((await app.labels('inspections', { where })).join(' ')).toBe(expected)
  })

  it('follows a reference, also an array of them, and treats a hidden target as missing', async () => {
    const app = inspections({ inspections: { indexes } })
    const [north, south] = await app.add('sites', { name: 'north', address: { city: 'Tromsø' } }, { name: 'South' })
    const tags = await app.add('tags', { name: 'Urgent' }, { name: 'Late' })
    await app.add(
      'inspections',
      { title: 'A', siteId: south, tags },
      { title: 'B', siteId: north, tags: [tags[1]] },
      { title: 'C' },
    )
    const found = async (query: object) => (await app.labels('inspections', query)).join('')
    expect(await found({ where: { 'siteId.address.city': { contains: 'tromso' } } })).toBe('B')
    expect(await found({ where: { 'tags.name': 'Urgent' } })).toBe('A')
    expect(await found({ where: { tags: { has: tags[1] } } })).toBe('AB')
    expect(await found({ orderBy: { 'siteId.name': 'asc' } })).toBe('CBA')

    const seen = record<any[]>(app.of('inspections').watch({ where: { 'siteId.name': null } }))
    await app.of('sites').delete(north)
    await expect.poll(() => seen.at(-1)?.map(labelOf)).toEqual(['B', 'C'])
  })
})

it('finds a member of an inner array, although the outer array has an index', async () => {
  const schema = z.object({ name: z.string(), grid: z.array(z.array(z.number())) })
  const app = inspections({ tags: { schema, indexes: [['grid.*']] } })
  await app.add('tags', { name: 'Nested', grid: [[1, 2], [3]] }, { name: 'Other', grid: [[2]] })
  expect(await app.labels('tags', { where: { 'grid.*': { has: 1 } } })).toEqual(['Nested'])
})

it('ends on the right rows when a write lands in the middle of each read of a text condition', async () => {
  const disk = sqlite({ name: 'interrupted', memory: true })
  const names = ['Éa', 'Éb', 'Éc']
  const open = async (account: string) => {
    const connection = await disk.open(account)
    const read = async (batch: any[]) => {
      const results = await connection.read(batch)
      const name = batch.some(({ sql }) => sql.includes('AS texts')) && names.shift()
      if (name) await app.add('tags', { name })
      return results
    }
    return new Proxy(connection, { get: (target: any, name) => (name === 'read' ? read : target[name]?.bind(target)) })
  }
  const app = inspections({}, { store: { ...disk, open } })
  const seen = record<any[]>(app.of('tags').watch({ where: { name: { startsWith: 'e' } } }))
  await expect.poll(() => seen.at(-1)?.map(labelOf)).toEqual(['Éa', 'Éb', 'Éc'])
})

it("needs one element to pass all of a path's operators", async () => {
  const app = inspections()
  const part = (count: number) => ({ name: 'Bolt', count })
  await app.add('findings', { text: 'Apart', parts: [part(1), part(9)] }, { text: 'Between', parts: [part(5)] })
  expect(await app.labels('findings', { where: { 'parts.*.count': { gt: 1, lt: 9 } } })).toEqual(['Between'])
})

it('takes a field of exactly that name before a path, and OR for a field unless it holds conditions', async () => {
  const app = inspections({ tags: { schema: z.record(z.string(), z.any()) } })
  await app.add('tags', { name: 'Own', 'a.b': 1, a: { b: 2 }, OR: ['x'] }, { name: 'Nested', a: { b: 2 } })
  expect(await app.labels('tags', { where: { 'a.b': 2 } })).toEqual(['Nested'])
  expect(await app.labels('tags', { where: { 'a.b': 1, OR: ['x'] } })).toEqual(['Own'])
})

it("compares, groups and returns a codec's values at any path", async () => {
  const schema = codec(
    Schema.Struct({
      name: Schema.String,
      visit: Schema.optional(Schema.Struct({ days: Schema.Array(Schema.DateFromNumber) })),
    }),
  )
  const app = inspections({ tags: { schema } })
  await app.add('tags', { name: 'A', visit: { days: [new Date(1), new Date(5)] } }, { name: 'B' })
  expect(await app.labels('tags', { where: { 'visit.days': { has: new Date(5) } } })).toEqual(['A'])
  expect(await app.of('tags').aggregate({ max: ['visit.days.*'] })).toMatchObject([
    { max: { 'visit.days.*': new Date(5) } },
  ])
})

describe('collate', () => {
  const SORTED = ['apple', 'Apple', 'Banana', 'eclair', 'éclair', 'Fig', 'Łódź', 'Pump 2', 'Pump 10', 'zebra']
  const rows = SORTED.toReversed().map((name) => ({ name }))

  it.each([[[]], [[['name']]]])('sorts as people expect, with offset and limit (indexes: %j)', async (indexes) => {
    const app = inspections({ sites: { indexes } })
    await app.add('sites', ...rows)
    expect(await app.labels('sites', { orderBy: { name: 'asc' } })).toEqual(SORTED)
    expect(await app.labels('sites', { orderBy: { name: 'desc' }, offset: 1, limit: 2 })).toEqual(['Pump 10', 'Pump 2'])
    expect(await app.labels('sites', { where: { name: 'Apple' } })).toEqual(['Apple'])
  })

  it('applies to rows that were stored before it was declared, until it no longer is', async () => {
    const app = inspections()
    await app.add('tags', ...rows)
    await app.device.restart({ collections: app.collectionsWith({ tags: { collate: ['name'] } }) })
    expect(await app.labels('tags', { orderBy: { name: 'asc' } })).toEqual(SORTED)
    await app.device.restart({ collections: app.collectionsWith() })
    expect(await app.labels('tags', { orderBy: { name: 'asc' } })).toEqual(SORTED.toSorted())
  })

  it("places a new row within a pager's loaded range, under the new where", async () => {
    const app = inspections()
    for (const name of SORTED) app.server.collection('sites').create({ name })
    const pager = app
      .of('sites')
      .pager({ pageSize: 6, orderBy: { name: 'asc' }, where: { NOT: { name: { contains: 'eclair' } } } })
    const states = record<any>(pager.state$)
    await pager.refresh()
    for (const name of ['cherry', 'Éclairs', 'Grape']) app.server.collection('sites').create({ name })
    await app.of('sites').pull()
    await expect.poll(() => states.at(-1).rows.map(labelOf)).toEqual(['apple', 'Apple', 'Banana', 'cherry', 'Fig'])
  })
})

it('still finds by an index on members that another tab has dropped', async () => {
  const app = inspections({ inspections: { indexes: [['tags']] } })
  const tags = await app.add('tags', { name: 'Urgent' })
  await app.device.openTab({ collections: app.collectionsWith({}) }).ready()
  await app.add('inspections', { title: 'A', tags })
  expect(await app.labels('inspections', { where: { tags: { has: tags[0] } } })).toEqual(['A'])
})

describe('a bad query', () => {
  it.each([
    [{ sort: {} }, 'sort'],
    [{ where: { title: { contains: 'a', endsWith: 'b' } } }, 'endsWith'],
    [{ where: { title: { contains: 1 } } }, 'title.contains'],
    [{ where: { tags: { hasAny: 'a' } } }, 'tags.hasAny'],
    [{ where: { or: [{ title: 'a' }] } }, 'OR'],
    [{ where: { OR: { title: 'a' } } }, 'OR must be an array'],
    [{ where: { AND: [false, { title: 'a' }] } }, 'AND must be an array'],
    [{ where: { NOT: [{ title: 'a' }] } }, 'NOT must be an object'],
    [{ where: [] }, 'where'],
    [{ where: new URLSearchParams('title=a') }, 'where must be an object'],
    [{ where: { extra: new Date('soon') } }, 'where.extra has an invalid Date'],
    [{ include: { all: { from: Symbol('findings'), by: 'inspectionId' } } }, 'include.all needs both'],
    [{ offset: -1 }, 'offset'],
    [{ orderBy: { 'tags.name': 'asc' } }, 'tags.name'],
    [{ include: { title: true } }, 'title'],
    [{ include: { notes: { from: 'notes', by: 'inspectionId' } } }, 'notes'],
    [{ include: { findings: { from: 'findings', by: 'text' } } }, 'text'],
    [{ include: { findings: { from: 'findings', by: 'inspectionId', search: 'a' } } }, 'search'],
    [
      { include: { findings: { from: 'findings', by: 'inspectionId', where: { 'inspectionId.siteId.name': 'a' } } } },
      'two references',
    ],
  ])('%j is invalid-data that names %s', async (query, named) => {
    const finding = inspections().of('inspections').find(query)
    await expect(finding).rejects.toMatchObject({ code: 'invalid-data', message: expect.stringContaining(named) })
  })

  it.each(['search', 'include'])('is refused by a pager if it has %s', (option) => {
    expect(() =>
      inspections()
        .of('findings')
        .pager({ [option]: 'leak' }),
    ).toThrow(`${option} is not an option of a pager`)
  })

  it('is refused if a path follows a reference to its own collection without end', async () => {
    const app = inspections({ inspections: { refs: { siteId: 'inspections' } } })
    const where = { [`${'siteId.'.repeat(20_000)}title`]: 'a' }
    await expect(app.of('inspections').find({ where })).rejects.toMatchObject({ code: 'limit-exceeded' })
  })

  it('counts each operator as a condition, and runs in a pager at the limits', async () => {
    const app = inspections()
    const ranges = (length: number) => ({ OR: Array.from({ length }, (_, n) => ({ cost: { gt: n, lt: n + 1 } })) })
    await expect(app.of('findings').find({ where: ranges(200) })).rejects.toMatchObject({ code: 'limit-exceeded' })

    const leaf = { 'inspectionId.extra.*.a.*': { hasAny: [1, true], ne: 1 } }
    const nested = (depth: number): object => (depth === 0 ? leaf : { text: 'a', NOT: nested(depth - 1) })
    for (const where of [ranges(199), nested(MAX_DEPTH)]) {
      const pager = app.of('findings').pager({ where, orderBy: { 'inspectionId.title': 'asc' } })
      const states = record<any>(pager.state$)
      await pager.refresh()
      expect([states.error, states.at(-1)?.refresh.status]).toEqual([undefined, 'not-loading'])
    }
  })

  it('is refused just past the limits, and runs at them', async () => {
    const app = inspections({ findings: { indexes: [['parts.*.name']] } })
    const leaf = {
      'inspectionId.tags.*': { in: [1, true, null] },
      'parts.*.name': { contains: 'é' },
      'inspectionId.extra.*.a.*': { hasAny: [1, true] },
    }
    const nested = (depth: number): object => (depth === 0 ? leaf : { text: 'a', OR: [{ cost: 1 }, nested(depth - 1)] })
    const wide = (length: number) => ({ OR: Array.from({ length }, (_, cost) => ({ cost })) })
    const included = (where: object) => ({ include: { all: { from: 'findings', by: 'inspectionId', where } } })
    expect(await app.of('inspections').find(included(nested(MAX_DEPTH)))).toEqual([])
    expect(await app.of('findings').find({ where: wide(399) })).toEqual([])

    const circular: any = {}
    circular.NOT = circular
    for (const where of [nested(MAX_DEPTH + 1), wide(400), circular]) {
      await expect(app.of('findings').find({ where })).rejects.toMatchObject({ code: 'limit-exceeded' })
    }
  })
})
