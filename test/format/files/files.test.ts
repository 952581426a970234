import { readdirSync, readFileSync } from 'node:fs'
import { testDevice } from 'holdfast/testing'
import { expect, it, onTestFinished } from 'vitest'
import { keptStore } from '../kept-store.js'
import { filesApp } from './app.js'

const kept = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.sqlite'))

it.each(kept)('files/%s opens with every file, and repeats its request byte for byte', async (name) => {
  const { files, attempt } = JSON.parse(readFileSync(new URL(name.replace('sqlite', 'json'), import.meta.url), 'utf8'))
  const store = await keptStore(`files/${name}`)
  const connection = await store.open('format')
  for (const [id, text] of Object.entries<string>(files)) await connection.files!.write(id, new Blob([text]))
  await connection.close()

  const { options, requests } = filesApp()
  const { client, close } = testDevice({ ...options, store })
  onTestFinished(close)
  const { tasks } = client.collections
  const texts = await Promise.all((await tasks.find()).map(async (row) => (await tasks.readFile(row, 'photo'))?.text()))
  expect([texts, requests]).toEqual([['downloaded', 'attempted', 'unsent'], []])

  await client.sync()
  expect(await client.outbox.list()).toEqual([])
  expect(requests).toContainEqual(attempt)
  expect(requests.filter(({ body }) => body.includes('filename="unsent.png"'))).toHaveLength(1)
})
