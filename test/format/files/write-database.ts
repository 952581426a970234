// Writes a database with a cached file, a file in a request whose answer was lost, and an unsent file:
// `npx tsx test/format/files/write-database.ts 2`. Run it once for a new format. A kept database is never written again.
import { writeFileSync } from 'node:fs'
import { sqlite } from 'holdfast/sqlite'
import { testDevice } from 'holdfast/testing'
import { filesApp } from './app.js'

const store = sqlite({ name: 'format', memory: true })
const app = Object.assign(filesApp(), { isFailing: true })
const device = testDevice({ ...app.options, store })
const { tasks } = device.client.collections
const photo = (text: string) => ({ files: { photo: new File([text], `${text}.png`, { type: 'image/png' }) } })

await tasks.pull()
await tasks.readFile((await tasks.get({ id: 1 }))!, 'photo')
await tasks.create({ title: 'In doubt' }, photo('attempted'))
await device.client.sync()
await tasks.create({ title: 'Unsent' }, photo('unsent'))
await device.close()

const connection = await store.open('format')
const files: Record<string, string> = {}
for (const id of await connection.files!.list()) files[id] = await (await connection.files!.read(id))!.text()
await connection.close()

const keep = (extension: string, content: string | Uint8Array) =>
  writeFileSync(new URL(`${process.argv[2]}.${extension}`, import.meta.url), content, { flag: 'wx' })
keep('sqlite', await store.export('format'))
keep('json', JSON.stringify({ files, attempt: app.requests.find(({ method }) => method === 'POST') }, null, 2))
