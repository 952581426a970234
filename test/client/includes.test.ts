import { sqlite } from 'holdfast/sqlite'
import { describe, expect, it } from 'vitest'
import { inspections, labelOf } from '../support/inspections.js'
import { record } from '../support/world.js'

const openFindings = { from: 'findings', by: 'inspectionId', where: { open: true } }
const SCREEN = { orderBy: { title: 'asc' }, include: { siteId: true, open: { ...openFindings, count: true } } }

async function filled(indexed = false, client: object = {}) {
  const indexes = {
    inspections: { indexes: [['tags'], ['siteId']] },
    findings: { indexes: [['inspectionId', 'open']] },
  }
  const app = inspections(indexed ? indexes : {}, client)
  const sites = await app.add('sites', { name: 'North' }, { name: 'South' })
  const tags = await app.add('tags', { name: 'Urgent' }, { name: 'Late' }, { name: 'Unused' })
  const keys = await app.add(
    'inspections',
    { title: 'A', siteId: sites[0], tags: [tags[1], tags[0], tags[1]] },
    { title: 'B', siteId: sites[1], tags: [tags[0]] },
    { title: 'C' },
  )
  const findings = await app.add(
    'findings',
    { text: 'Leak', inspectionId: keys[0], cost: 5 },
    {
      text: 'Rust',
      inspectionId: keys[0],
      cost: 1.5,
      parts: [
        { name: 'Bolt', count: 2 },
        { name: 'Nut', count: 3 },
      ],
    },
    { text: 'Dent', inspectionId: keys[0], open: false },
    { text: 'Crack', inspectionId: keys[1], cost: 2 },
  )
  return { app, sites, tags, keys, findings }
}

const summary = (rows: any[]) =>
  rows.map((row) => `${labelOf(row)} ${row.related.siteId?.data.name} ${row.related.open}`)

describe.each([false, true])('include (indexed: %s)', (indexed) => {
  it('gives the targets of a reference and the number of referrers, unsent ones too', async () => {
    const { app } = await filled(indexed)
    expect(summary(await app.of('inspections').find(SCREEN))).toEqual(['A North 2', 'B South 1', 'C undefined 0'])
  })

  it('follows an array of keys in both directions', async () => {
    const { app } = await filled(indexed)
    const rows = await app.of('inspections').find({ include: { tags: true } })
    expect(rows.map((row: any) => row.related.tags.map(labelOf))).toEqual([['Late', 'Urgent', 'Late'], ['Urgent'], []])
    const tags = await app.of('tags').find({ include: { uses: { from: 'inspections', by: 'tags', count: true } } })
    expect(tags.map((tag: any) => tag.related.uses)).toEqual([2, 1, 0])
  })

  it("nests, and sorts and limits each row's referrers by themselves", async () => {
    const { app } = await filled(indexed)
    const last = { from: 'findings', by: 'inspectionId', orderBy: { text: 'desc' }, offset: 1, limit: 1 }
    const [north, south] = await app
      .of('sites')
      .find({ include: { visits: { from: 'inspections', by: 'siteId', include: { last, tags: true } } } })
    expect([north, south].map(({ related }) => related.visits[0].related.last.map(labelOf))).toEqual([['Leak'], []])
    const [leak] = await app
      .of('findings')
      .find({ search: 'leak', include: { inspectionId: { include: { siteId: true } } } })
    expect(labelOf(leak.related.inspectionId.related.siteId)).toBe('North')
  })
})

describe('a live query with includes', () => {
  it.each(['this tab', 'another tab'])(
    'emits only for a real change made in %s, and keeps the other rows',
    async (writer) => {
      const { app, sites, keys, findings } = await filled()
      const { collections } = writer === 'this tab' ? app.device.client : (app.device.openTab() as any)
      const seen = record<any[]>(app.of('inspections').watch(SCREEN))
      await expect.poll(() => seen).toHaveLength(1)

      await collections.findings.update(findings[0], { text: 'Large leak' })
      await collections.sites.create({ name: 'Elsewhere' })
      await collections.findings.update(findings[0], { inspectionId: keys[2] })
      await expect.poll(() => summary(seen.at(-1)!)).toEqual(['A North 1', 'B South 1', 'C undefined 1'])
      await collections.sites.update(sites[0], { name: 'West' })
      await expect.poll(() => summary(seen.at(-1)!)[0]).toBe('A West 1')

      const [first, second, third] = seen
      expect(seen).toHaveLength(3)
      expect([third![1] === first![1], third![2] === second![2], third![0].data === first![0].data]).toEqual([
        true,
        true,
        true,
      ])
    },
  )

  it("follows this tab's writes to counted rows without reading them again", async () => {
    const disk = sqlite({ name: 'counted', memory: true })
    const statements: string[] = []
    const open = async (account: string) => {
      const connection = await disk.open(account)
      const read = (batch: any[]) => {
        statements.push(...batch.map(({ sql }) => sql))
        return connection.read(batch)
      }
      return new Proxy(connection, {
        get: (target: any, name) => (name === 'read' ? read : target[name]?.bind(target)),
      })
    }
    const { app, findings } = await filled(false, { store: { ...disk, open } })
    const screens = record<any[]>(app.of('inspections').watch(SCREEN))
    const counts = record(app.of('findings').watchCount({ where: { open: true } }))
    await expect.poll(() => [screens.length, counts.length]).toEqual([1, 1])

    statements.length = 0
    await app.of('findings').update(findings[0], { open: false })
    expect([summary(screens.at(-1)!)[0], [...counts]]).toEqual(['A North 1', [3, 2]])
    expect(statements.filter((sql) => sql.includes('data IS NOT NULL'))).toEqual([])
  })

  it('lets a row with includes be written like any other', async () => {
    const { app } = await filled()
    const [row] = await app.of('inspections').find(SCREEN)
    await app.of('inspections').update(structuredClone(row), { title: 'Edited' })
    await app.of('sites').update(row.related.siteId, { name: 'West' })
    expect(summary(await app.of('inspections').find(SCREEN)).at(-1)).toBe('Edited West 2')
  })
})

describe('aggregate', () => {
  it('gives one group for all rows, even for none', async () => {
    const { app } = await filled()
    const query = { sum: ['cost', 'parts.*.count'], min: ['cost', 'text'], max: ['cost'] }
    expect(await app.of('findings').aggregate(query)).toEqual([
      {
        group: {},
        count: 4,
        sum: { cost: 8.5, 'parts.*.count': 5 },
        min: { cost: 1.5, text: 'Crack' },
        max: { cost: 5 },
      },
    ])
    expect(await app.of('findings').aggregate({ ...query, where: { text: 'None' } })).toMatchObject([
      { count: 0, sum: { cost: 0 }, max: { cost: null } },
    ])
  })

  it('groups by fields, through a reference and by members, in ascending order', async () => {
    const { app, tags } = await filled()
    const groups = async (name: 'findings' | 'inspections', groupBy: string[]) =>
      (await app.of(name).aggregate({ groupBy })).map(({ group, count }: any) => [...Object.values(group), count])
    expect(await groups('findings', ['inspectionId.title', 'open'])).toEqual([
      ['A', false, 1],
      ['A', true, 2],
      ['B', true, 1],
    ])
    expect(await groups('inspections', ['siteId.name'])).toEqual([
      [null, 1],
      ['North', 1],
      ['South', 1],
    ])
    expect(await groups('inspections', ['tags.*'])).toEqual([
      [tags[0], 2],
      [tags[1], 1],
    ])
    expect(await app.of('inspections').aggregate({ min: ['siteId.name'] })).toMatchObject([
      { min: { 'siteId.name': 'North' } },
    ])
  })

  it('totals only the elements in a group if it groups by the same array, and each row once', async () => {
    const app = inspections()
    const part = (name: string, count: number) => ({ name, count })
    await app.add(
      'findings',
      { text: 'A', cost: 100, parts: [part('Bolt', 1), part('Nut', 20), part('Bolt', 1)] },
      { text: 'B', cost: 100, parts: [part('Bolt', 4)] },
    )
    const query = { groupBy: ['parts.*.name'], sum: ['parts.*.count', 'cost'], max: ['parts.*.count'] }
    expect(await app.of('findings').aggregate(query)).toMatchObject([
      { count: 2, sum: { 'parts.*.count': 6, cost: 200 }, max: { 'parts.*.count': 4 } },
      { count: 1, sum: { 'parts.*.count': 20, cost: 100 }, max: { 'parts.*.count': 20 } },
    ])
  })

  it('adds an element once to the group of each value in an array inside it', async () => {
    const app = inspections()
    const extra = [
      { hours: 1, crew: ['Ann', 'Ann', 'Bo'], costs: [10, 20] },
      { hours: 2, crew: ['Ann'], costs: [5] },
    ]
    await app.add('inspections', { title: 'A', extra })
    const query = { groupBy: ['extra.*.crew.*'], sum: ['extra.*.hours', 'extra.*.costs.*'] }
    expect((await app.of('inspections').aggregate(query)).map(({ sum }: any) => Object.values(sum))).toEqual([
      [3, 35],
      [1, 30],
    ])
  })

  it('keeps every digit of a number that it groups by', async () => {
    const app = inspections()
    const numbers = [0.1, 0.3, 0.1 + 0.2, 123456789.12345679]
    await app.add('inspections', { title: 'A', extra: numbers })
    const groups = await app.of('inspections').aggregate({ groupBy: ['extra.*'] })
    expect(groups.map(({ group }: any) => group['extra.*'])).toEqual(numbers)
  })

  it('keeps the groups that a write has not changed', async () => {
    const { app, findings } = await filled()
    const seen = record<any[]>(app.of('findings').watchAggregate({ groupBy: ['open'], sum: ['cost'] }))
    await expect.poll(() => seen).toHaveLength(1)
    await app.of('findings').update(findings[0], { text: 'Large leak' })
    await app.of('findings').update(findings[0], { cost: 6 })
    await expect.poll(() => seen.at(-1)![1].sum.cost).toBe(9.5)
    expect([seen.length, seen[1]![0] === seen[0]![0]]).toEqual([2, true])
  })

  it('refuses an unknown option by name', async () => {
    await expect(
      inspections()
        .of('findings')
        .aggregate({ avg: ['cost'] }),
    ).rejects.toThrow(/avg is not an option/)
  })
})
