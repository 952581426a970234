import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { fullText } from 'holdfast/search'
import { sqlite } from 'holdfast/sqlite'
import { describe, expect, it, onTestFinished } from 'vitest'
import { inspections, labelOf } from '../support/inspections.js'
import { record } from '../support/world.js'

const TEXTS = [
  'Dach in Łódź',
  'Crème brûlée',
  'Große Straße',
  '東京タワーの点検',
  '北京。都市',
  '我们检查了水泵',
  '서울에서 점검',
  'pump OR valve (NEAR "tank")',
  'Pump 2 🔥',
]

describe('search', () => {
  it.each([
    ['lodz', [0]],
    ['CREME bru', [1]],
    ['bru creme', []],
    ['grosse strasse', [2]],
    ['タワー', [3]],
    ['ﾀﾜｰ 点検', [3]],
    ['京都', []],
    ['水泵', [5]],
    ['泵', [5]],
    ['서울', [6]],
    ['pump', [8, 7]],
    ['pump OR lodz', []],
    ['near "tank', [7]],
    ['words:pump', []],
    ['🔥', [8]],
    ['*', []],
    ['  ', [0, 1, 2, 3, 4, 5, 6, 7, 8]],
  ])('for %j finds the rows %j', async (search, expected) => {
    const app = inspections()
    await app.add('findings', ...TEXTS.map((text) => ({ text })))
    expect(await app.labels('findings', { search })).toEqual(expected.map((index) => TEXTS[index]))
    expect(await app.of('findings').count({ search })).toBe(expected.length)
  })

  it.each([
    ['⚠️Leak', 'leak'],
    ['ℹ️Leak', 'leak'],
    ['I ❤ it', '❤️'],
    ['1️⃣ first', '1 first'],
    ['Made in 🇵🇱', '🇵🇱'],
    ['Donau\u00addampfer', 'donaudampf'],
    ['葛\u{e0100}飾区', '葛飾'],
    ['東京\u200b都庁', '東京都'],
    ['كتـــاب', 'كتاب'],
    ['می\u200cخواهم', 'میخواهم'],
    ['می\u200cخواهم', 'می خواهم'],
    ['Acme™ pump', 'acme pump'],
    ['5½ inch', '5 inch'],
    ['O’Brien', 'obrien'],
    ['O’Brien', 'brien'],
    ['Hawaiʻi', "hawai'i"],
  ])('finds %j when %j is typed', async (text, search) => {
    const app = inspections()
    await app.add('findings', { text }, { text: 'Other 🇫🇷' })
    expect(await app.labels('findings', { search })).toEqual([text])
  })

  it('finds any text by itself, whatever characters it has', async () => {
    const app = inspections()
    const text = fc.string({
      unit: fc.oneof(fc.constantFrom(...'"*^:-+(){}\0\ud83d AND'), fc.string({ unit: 'binary', maxLength: 1 })),
    })
    const property = fc.asyncProperty(text, async (noise) => {
      const [key] = await app.add('findings', { text: `${noise} word` })
      expect((await app.of('findings').find({ search: `${noise} wor` })).map((row: any) => row.key)).toContain(key)
    })
    await fc.assert(property, { seed: 1, numRuns: 150 })
  })

  it('looks in arrays, and combines with where, orderBy and offset', async () => {
    const app = inspections()
    await app.add(
      'findings',
      { text: 'C', parts: [{ name: 'Bolt', count: 1 }] },
      { text: 'A bolt', open: false },
      { text: 'B bolt' },
    )
    expect(await app.labels('findings', { search: 'bolt', orderBy: { text: 'asc' }, offset: 1 })).toEqual([
      'B bolt',
      'C',
    ])
    expect(await app.labels('findings', { search: 'bolt', where: { open: false } })).toEqual(['A bolt'])
  })

  it('stays live through writes, cancels and pulls, in every tab', async () => {
    const app = inspections()
    const seen = record<any[]>((app.device.openTab().collections.findings as any).watch({ search: 'leak' }))
    const shows = (texts: string[]) => expect.poll(() => seen.at(-1)?.map(labelOf)).toEqual(texts)
    const [key] = await app.add('findings', { text: 'Leak' })
    await shows(['Leak'])
    await app.device.client.sync()
    const write = await app.of('findings').delete(key, { holdMs: 5_000 })
    await shows([])
    await write.cancel()
    await shows(['Leak'])
    app.server.collection('findings').update(1, { text: 'Rust' })
    await app.of('findings').pull()
    await shows([])
  })

  it('needs a declaration, and a text of at most 1,000 characters', async () => {
    const app = inspections()
    await expect(app.of('sites').find({ search: 'a' })).rejects.toMatchObject({ code: 'invalid-config' })
    await expect(app.of('findings').find({ search: 'a'.repeat(1_001) })).rejects.toMatchObject({
      code: 'limit-exceeded',
    })
    expect(
      await app
        .of('findings')
        .find({ search: Array.from({ length: 500 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join(' ') }),
    ).toEqual([])
    expect(() => inspections({ sites: { search: fullText(['title']) } })).toThrow(/sites.search: the path title/)
  })
})

describe('the index', () => {
  function onDisk() {
    const directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
    onTestFinished(() => rmSync(directory, { recursive: true }))
    const app = inspections({ sites: { collate: [] } }, { store: sqlite({ name: 'search', directory }) })
    async function bytesAfterClosing(): Promise<string> {
      await app.device.client.close()
      const paths = readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((name) => join(directory, name))
      return paths
        .filter((path) => statSync(path).isFile())
        .map((path) => readFileSync(path, 'latin1'))
        .join()
    }
    return { app, bytesAfterClosing }
  }

  it('is built for rows that exist, and dropped when it is no longer declared', async () => {
    const { app, bytesAfterClosing } = onDisk()
    await app.add('sites', { name: 'Zürichsee', address: { city: 'Oslo' } })
    const declaring = (...paths: string[]) =>
      app.device.restart({ collections: app.collectionsWith({ sites: { collate: [], search: fullText(paths) } }) })
    await declaring('address')
    expect([await app.labels('sites', { search: 'oslo' }), await app.labels('sites', { search: 'zur' })]).toEqual([
      ['Zürichsee'],
      [],
    ])
    await declaring('name')
    expect(await app.labels('sites', { search: 'zur' })).toEqual(['Zürichsee'])
    expect(await bytesAfterClosing()).toContain('urichsee')
    await (await app.device.restart({ collections: app.collectionsWith() })).ready()
    await app.add('sites', { name: 'Another' })
    expect((await bytesAfterClosing()).match(/urichsee/)).toBeNull()
  })

  it('leaves no word of an edited or deleted row in the file', async () => {
    const { app, bytesAfterClosing } = onDisk()
    const others = Array.from({ length: 300 }, (_, index) =>
      app.of('findings').create({ text: `Filler number${index}` }),
    )
    const [edited, deleted] = await app.add(
      'findings',
      { text: 'Qwxedited' },
      { text: 'Zjkdeleted' },
      { text: 'Vvvkept' },
    )
    await Promise.all(others)
    await app.device.client.sync()
    await app.of('findings').update(edited, { text: 'Plain' })
    await app.of('findings').delete(deleted)
    await app.device.client.sync()
    expect(new Set((await bytesAfterClosing()).match(/wxedited|jkdeleted|vvkept/gi))).toEqual(new Set(['vvkept']))
  })

  it('stops a tab that does not declare it, whose writes it would miss', async () => {
    const app = inspections({ findings: { search: undefined } })
    await app.device.client.ready()
    await app.device.openTab({ collections: app.collectionsWith({}) }).ready()
    await expect(app.add('findings', { text: 'Leak' })).rejects.toMatchObject({ code: 'storage-newer' })
  })
})
