import { copyFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { collection } from 'holdfast'
import { rest } from 'holdfast/rest'
import { sqlite } from 'holdfast/sqlite'
import { testDevice } from 'holdfast/testing'
import { expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'

/** Release 0.1.0 wrote this file when it pulled these items, and could not read it again in Node. */
const KEPT = join(import.meta.dirname, 'released/half-surrogate.sqlite')
const PULLED = [
  { id: 'good', title: 'Good' },
  { id: 'half \ud83d', title: 'Broken id' },
  { id: 'text', title: 'half \udc00' },
]

async function storeWithKeptFile() {
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  const store = sqlite({ name: 'format', directory })
  await (await store.open('format')).close()
  const files = readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((name) => join(directory, name))
  const database = files.find((name) => name.endsWith('.sqlite'))!
  for (const name of files.filter((name) => name.startsWith(database))) rmSync(name)
  copyFileSync(KEPT, database)
  return store
}

it('opens, reads, pulls and writes a database in which an id holds half of a surrogate pair', async () => {
  const fetch = async ({ url }: Request) =>
    url.endsWith('/notes') ? Response.json(PULLED) : Response.json({}, { status: 404 })
  const device = testDevice({
    account: 'format',
    store: await storeWithKeptFile(),
    collections: {
      notes: collection({ schema: z.object({ title: z.string() }), remote: rest('/notes'), indexes: [['title']] }),
    },
    http: { baseUrl: 'https://api.test', fetch: (input, init) => fetch(new Request(input, init)) },
  })
  onTestFinished(device.close)
  const { notes } = device.client.collections
  const titles = async () => (await notes.find()).map(({ data }) => data.title)
  expect(await titles()).toEqual(PULLED.map(({ title }) => title))

  await notes.pull()
  await notes.create({ title: 'New' })
  expect((await titles()).filter((title) => title !== 'Broken id')).toEqual(['Good', 'half \udc00', 'New'])
})
