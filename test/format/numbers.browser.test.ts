import { sqlite } from 'holdfast/sqlite'
import { expect, it, onTestFinished } from 'vitest'
import { digest } from '../../packages/sqlite/digest.js'
import { NUMBERS, numbersApp } from './numbers-app.js'

/** The pool keeps a header of its own in front of each file, which begins with the file's name. */
const POOL_HEADER_BYTES = 4096

async function findFile(name: string, folder: FileSystemDirectoryHandle): Promise<FileSystemFileHandle | undefined> {
  for await (const entry of folder.values()) {
    if (entry instanceof FileSystemDirectoryHandle) {
      const found = await findFile(name, entry)
      if (found) return found
    } else if ((await (await entry.getFile()).slice(0, name.length + 1).text()) === `${name}\0`) return entry
  }
}

async function accountFolder(): Promise<FileSystemDirectoryHandle> {
  const root = await (await navigator.storage.getDirectory()).getDirectoryHandle('holdfast')
  return root.getDirectoryHandle(digest('numbers', 'format'))
}

/** Puts the file that release 0.1.0 wrote in the place of the account's database. */
async function storeWithKeptFile(change: (file: DataView, replaced: DataView) => void = () => {}) {
  const store = sqlite({ name: 'numbers' })
  onTestFinished(() => store.erase('format'))
  await (await store.open('format')).close()
  const kept = await (await fetch(new URL('./released/numbers.sqlite', import.meta.url))).arrayBuffer()
  change(new DataView(kept), new DataView((await store.export('format')).buffer))

  const file = await findFile('/data.sqlite', await accountFolder())
  const stream = await file!.createWritable({ keepExistingData: true })
  await stream.write({ type: 'write', position: POOL_HEADER_BYTES, data: kept })
  await stream.close()
  return store
}

const APPLICATION_ID = 68

it.each<[string, Parameters<typeof storeWithKeptFile>[0]]>([
  ['wrote', undefined],
  [
    'wrote again after this release had opened it',
    (file, replaced) => file.setUint32(APPLICATION_ID, replaced.getUint32(APPLICATION_ID)),
  ],
])('finds every number through an index that release 0.1.0 %s', async (_, change) => {
  const store = await storeWithKeptFile(change)
  const client = numbersApp(store)
  onTestFinished(() => client.close())
  const found = await Promise.all(NUMBERS.map((value) => client.collections.measures.find({ where: { value } })))
  expect(found.map((rows) => rows.map(({ data }) => data.value))).toEqual(NUMBERS.map((value) => [value]))

  const connection = await store.open('format')
  onTestFinished(connection.close)
  expect(await connection.read([{ sql: 'PRAGMA integrity_check' }])).toEqual([[{ integrity_check: 'ok' }]])
})

it('rebuilds the indexes only once, so a later opening writes nothing', async () => {
  const store = await storeWithKeptFile()
  await (await store.open('format')).close()
  const connection = await store.open('format')
  onTestFinished(connection.close)
  const log = await findFile('/data.sqlite-wal', await accountFolder())
  expect((await log!.getFile()).size).toBe(POOL_HEADER_BYTES)
})
