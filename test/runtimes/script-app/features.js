// Sends a compressed write and two files to a server in this same process, and searches. Prints what it saw.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { brotliDecompressSync } from 'node:zlib'
import { collection, createClient } from 'holdfast'
import { brotli, compression } from 'holdfast/compression'
import { multipart } from 'holdfast/files'
import { rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'
import { fullText } from 'holdfast/search'
import { store } from './store.js'

// A file of more than 8 MiB is sent in another way, so that its progress can be counted.
const images = { small: randomBytes(100), large: randomBytes(9_000_000) }
const received = {}
const server = createServer(async (request, response) => {
  // The client sends a read first, to see whether the server is there.
  if (request.method !== 'POST') return response.end()
  const body = await buffer(request)
  let item
  if (request.url === '/photos') {
    const form = await new Response(body, { headers: { 'Content-Type': request.headers['content-type'] } }).formData()
    const title = form.get('title')
    const image = new Uint8Array(await form.get('image').arrayBuffer())
    received[title] = images[title].equals(image) ? 'intact' : `${image.length} other bytes`
    item = { title, image: `/media/${title}.png` }
  } else {
    received.encoding = request.headers['content-encoding']
    item = JSON.parse(brotliDecompressSync(body))
  }
  response
    .writeHead(201, { 'Content-Type': 'application/json' })
    .end(JSON.stringify({ id: crypto.randomUUID(), ...item }))
})
await once(server.listen(0, '127.0.0.1'), 'listening')

const schema = codec(Schema.Struct({ title: Schema.String }))
const client = createClient({
  account: 'user-1',
  store,
  http: { baseUrl: `http://127.0.0.1:${server.address().port}` },
  plugins: [compression({ accepts: ({ pathname }) => pathname === '/notes', backend: brotli() })],
  collections: {
    notes: collection({ schema, remote: rest('/notes'), search: fullText(['title']) }),
    photos: collection({ schema, remote: rest('/photos'), files: { image: multipart() } }),
  },
})
const { notes, photos } = client.collections
await notes.create({ title: 'Crème from Łódź. '.repeat(500) })
for (const [title, bytes] of Object.entries(images)) {
  await photos.create({ title }, { files: { image: new File([bytes], 'pump.png') } })
}
await client.sync()
const statuses = [...(await notes.find()), ...(await photos.find())].map(({ sync }) => sync.status)
const found = (await notes.find({ search: 'creme lodz' })).length
await client.close()
server.close()
server.closeAllConnections()
console.log(JSON.stringify({ statuses, received, found }))
