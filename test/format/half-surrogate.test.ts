import { collection } from 'holdfast'
import { rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { keptStore } from './kept-store.js'

/** Release 0.1.0 wrote this file when it pulled these items, and could not read it again in Node. */
const KEPT = 'released/half-surrogate.sqlite'
const PULLED = [
  { id: 'good', title: 'Good' },
  { id: 'half \ud83d', title: 'Broken id' },
  { id: 'text', title: 'half \udc00' },
]

it('opens, reads, pulls and writes a database in which an id holds half of a surrogate pair', async () => {
  const fetch = async ({ url }: Request) =>
    url.endsWith('/notes') ? Response.json(PULLED) : Response.json({}, { status: 404 })
  const device = testDevice({
    account: 'format',
    store: await keptStore(KEPT),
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
