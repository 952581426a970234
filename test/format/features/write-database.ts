// Writes a database with held deletes, folded writes, array and nested refs, and rows that `onDelete` hides:
// `npx tsx test/format/features/write-database.ts 2`. Run it once for a new format. A kept database is never written again.
import { writeFileSync } from 'node:fs'
import { sqlite } from 'holdfast/sqlite'
import { testDevice } from 'holdfast/testing'
import { featuresApp, HOLD_MS } from './app.js'

const store = sqlite({ name: 'format', memory: true })
const device = testDevice({ ...featuresApp().options, store })
const { customers, tags, cities, products, orders } = device.client.collections
for (const rows of [customers, tags, orders]) await rows.pull()

const tag = await tags.create({ name: 'Made offline' })
const city = await cities.create({ name: 'Oslo' })
const product = await products.create({ name: 'Filter' })
await orders.create({
  title: 'New',
  tags: [tag.key],
  address: { cityId: city.key },
  lines: [{ productId: product.key }],
})

const { key, data } = (await orders.get({ id: 3 }))!
const first = await orders.update(key, { tags: [...data.tags, tag.key] })
const second = await orders.update(key, { title: 'Folded' })
if (first.operationId !== second.operationId) throw new Error('The two edits were not folded.')

await customers.delete((await customers.get({ id: 1 }))!, { holdMs: HOLD_MS })
await tags.delete((await tags.get({ id: 1 }))!, { holdMs: HOLD_MS })

await device.close()
writeFileSync(new URL(`${process.argv[2]}.sqlite`, import.meta.url), await store.export('format'), { flag: 'wx' })
