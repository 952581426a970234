import { collection, createClient } from 'holdfast'
import { multipart } from 'holdfast/files'
import { rest } from 'holdfast/rest'
import { sqlite } from 'holdfast/sqlite'
import { z } from 'zod'
import { bytesOf } from './bytes.js'

function photosApp(baseUrl: string) {
  const client = createClient({
    account: 'ada',
    store: sqlite({ name: 'photos' }),
    http: { baseUrl },
    auth: { headers: () => ({ Authorization: 'Bearer a', 'X-Api-Key': 'b' }) },
    collections: {
      photos: collection({
        schema: z.object({ title: z.string() }),
        remote: rest('/photos', { idempotency: true }),
        files: { image: multipart() },
      }),
    },
  })
  const { photos } = client.collections
  const attach = async (title: string, image: Blob) => void (await photos.create({ title }, { files: { image } }))
  return {
    client,
    attach,
    add: (title: string, size: number) => attach(title, new File([bytesOf(title, size)], `${title}.jpg`)),
    unsent: () => client.outbox.list(),
    /** The titles of the rows whose file has the bytes that `add` gave it. Any other is marked. */
    async intact() {
      const titles: string[] = []
      for (const row of await photos.find()) {
        const bytes = new Uint8Array(await (await photos.readFile(row, 'image'))!.arrayBuffer())
        const isSame = bytes.length > 0 && indexedDB.cmp(bytes, bytesOf(row.data.title, bytes.length)) === 0
        titles.push(isSame ? row.data.title : `damaged ${row.data.title}`)
      }
      return titles.sort()
    },
  }
}

async function countFiles(folder: FileSystemDirectoryHandle): Promise<number> {
  let count = 0
  for await (const entry of folder.values())
    count += entry instanceof FileSystemDirectoryHandle ? await countFiles(entry) : Number(folder.name === 'files')
  return count
}

declare global {
  const album: ReturnType<typeof photosApp>
  /** Opens the client as `album`. */
  function openAlbum(baseUrl: string): Promise<void>
  /** How many files the store has, whether or not a row names them. */
  function filesInStore(): Promise<number>
}

Object.assign(globalThis, {
  openAlbum: (baseUrl: string) => Object.assign(globalThis, { album: photosApp(baseUrl) }).album.client.ready(),
  filesInStore: async () => countFiles(await navigator.storage.getDirectory()),
})
