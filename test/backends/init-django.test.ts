import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { beforeAll, describe, expect, it } from 'vitest'
import { connect, generate, LIBRARIES, save } from '../../packages/cli/init/command.suite.js'
import { compileErrors } from '../../packages/cli/init/compile.suite.js'
import { jsonApi } from './story/workspace.js'
import { INSTALL_TIMEOUT_MS } from './support/debian.js'
import { startDjangoWithOpenApi } from './support/django.js'

/** An ImageField accepts only a real image. This is a GIF of one pixel. */
const PIXEL = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64')

const SET_UPS = LIBRARIES.flatMap((library) => ['schema', 'split-schema'].map((route) => ({ library, route })))

let url: string

beforeAll(async () => {
  const django = await startDjangoWithOpenApi()
  url = django.url
  return django.stop
}, INSTALL_TIMEOUT_MS)

const manual = readFileSync(new URL('../../docs/init.md', import.meta.url), 'utf8')
const exampleIn = (language: string): string => manual.split(`\`\`\`${language}\n`)[1]!.split('```')[0]!

/** The manual's app, and a use of it with mistakes that the compiler must find. */
const appFor = (module: string) => `${exampleIn('js').replace('./collections', `./${basename(module, '.ts')}`)}
export async function use(photo: File): Promise<string | undefined> {
  const { sites, inspections } = client.collections
  const site = await sites.create({ name: 'Plant' })
  await inspections.create({ title: 'Pump', site: site.key, done: false, severity: 'low' }, { files: { photo } })
  // @ts-expect-error A title is required.
  await inspections.create({ site: site.key, done: false })
  // @ts-expect-error A boolean is required, because the collection has a file.
  await inspections.create({ title: 'Pump', site: site.key })
  // @ts-expect-error There is no such severity.
  await inspections.create({ title: 'Pump', site: site.key, done: false, severity: 'none' })
  const [row] = await inspections.find({ search: 'pump', include: { site: true } })
  return row?.related.site?.data.name
}
`

it('compiles under strict TypeScript, in an app that adds a search and an index', async () => {
  const modules: string[] = []
  for (const { library, route } of SET_UPS)
    modules.push((await generate(`${url}/api/${route}/`, '--schema', library)).file)
  expect(compileErrors([...modules, ...modules.map((module) => save(appFor(module), 'ts'))])).toEqual([])
})

it('writes the same module from the YAML as from the JSON, and the manual shows a part of it', async () => {
  const { code } = await generate(`${url}/api/schema/`, '--header', 'Accept: application/vnd.oai.openapi')
  expect(code).toBe((await generate(`${url}/api/schema/`)).code)

  const shown = exampleIn('ts').replaceAll('http://localhost:8000', url)
  const lines = code.split('\n')
  expect(shown.split('\n').filter((line) => !lines.includes(line))).toEqual([])
})

describe.for(SET_UPS)('with $library, from /api/$route/', ({ library, route }) => {
  const api = (method: string, path: string, body?: object) => jsonApi(`${url}/api`)(method, path, body)
  let collections: object

  beforeAll(async () => {
    ;({ collections } = await generate(`${url}/api/${route}/`, '--schema', library))
  })

  it('creates related rows with a photo, and updates, pulls and deletes them', async () => {
    const { countries, sites, categories, inspections, send } = connect(collections, url)
    await countries.pull()
    const [country] = await countries.find()
    const site = await sites.create({ name: 'Plant', country: country.key })
    const category = await categories.create({ name: 'Pumps' })
    const data = {
      title: 'Pump',
      done: true,
      site: site.key,
      categories: [category.key],
      cost: '12.50',
      readings: [1, { bar: 2 }],
    }
    const { key } = await inspections.create(data, {
      files: { photo: new File([PIXEL], 'pump.gif', { type: 'image/gif' }) },
    })
    await send()
    await inspections.update(key, { severity: 'high', due: '2030-01-31', cost: null })
    await send()

    const [{ id }, siteId, categoryId] = [
      await inspections.get(key),
      (await sites.get(site.key)).id,
      (await categories.get(category.key)).id,
    ]
    const fields = {
      title: 'Pump',
      done: true,
      severity: 'high',
      due: '2030-01-31',
      cost: null,
      readings: data.readings,
      category_count: 1,
    }
    expect(await api('GET', `/inspections/${id}/`)).toMatchObject({ ...fields, site: siteId, categories: [categoryId] })

    const colleague = connect(collections, url)
    for (const name of ['countries', 'sites', 'inspections']) await colleague[name].pull()
    const [pulled] = await colleague.inspections.find({ where: { title: 'Pump' }, include: { site: true } })
    expect(pulled).toMatchObject({ id, data: fields })
    expect(pulled.related.site.data).toMatchObject({
      homepage: '',
      country: (await colleague.countries.get({ id: country.id })).key,
    })
    expect(Buffer.from(await (await colleague.inspections.readFile(pulled.key, 'photo')).arrayBuffer())).toEqual(PIXEL)

    await inspections.delete(key)
    await send()
    expect((await fetch(`${url}/api/inspections/${id}/`)).status).toBe(404)
    await colleague.inspections.pull()
    expect(await colleague.inspections.get(pulled.key)).toBeUndefined()
  })

  it('updates a row that has a slug in its route and takes only PUT', async () => {
    const { guides, send } = connect(collections, url)
    const slug = `${library}-${route}`
    const { key } = await guides.create({ slug, text: 'First' })
    await send()
    await guides.update(key, { text: 'Second' })
    await send()
    expect(await api('GET', `/guides/${slug}/`)).toMatchObject({ slug, text: 'Second' })
  })

  it('pulls all pages by number, by offset and by cursor', async () => {
    const name = crypto.randomUUID()
    for (let count = 0; count < 7; count++) {
      const site = await api('POST', '/sites/', { name })
      await api('POST', '/categories/', { name })
      await api('POST', '/inspections/', { title: name, site: site.id })
    }
    const client = connect(collections, url)
    for (const [collection, where] of Object.entries({
      inspections: { title: name },
      sites: { name },
      categories: { name },
    })) {
      await client[collection].pull()
      expect(await client[collection].find({ where })).toHaveLength(7)
    }
  })
})
