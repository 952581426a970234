import { expect, it } from 'vitest'
import { setUpNotesApp, tamperWithWorkers } from './store-app/harness.js'

const { load } = setUpNotesApp()

const refuse = (method: string, name: string): string =>
  `${method} = () => Promise.reject(new DOMException('The operation failed for an unknown transient reason.', '${name}'))`

const NO_OPFS = ['FileSystemHandle', 'FileSystemDirectoryHandle', 'FileSystemFileHandle', 'FileSystemSyncAccessHandle']
  .map((name) => `delete globalThis.${name};`)
  .join('')
  .concat('delete StorageManager.prototype.getDirectory')

/** Each script runs in the page and in its workers. */
const BROWSERS = Object.entries({
  'OPFS is refused, as in Safari': refuse('StorageManager.prototype.getDirectory', 'UnknownError'),
  'OPFS is refused, as in Firefox': refuse('StorageManager.prototype.getDirectory', 'SecurityError'),
  'Web Locks are refused': refuse('LockManager.prototype.request', 'SecurityError'),
  'access handles are refused': refuse('FileSystemFileHandle.prototype.createSyncAccessHandle', 'NotAllowedError'),
  'access handles are absent':
    'delete globalThis.FileSystemSyncAccessHandle; delete FileSystemFileHandle.prototype.createSyncAccessHandle',
  'OPFS is absent': NO_OPFS,
  'the page is insecure': `${NO_OPFS}; delete Crypto.prototype.randomUUID;
    for (const name of ['storage', 'locks']) delete Object.getPrototypeOf(navigator)[name]`,
})

async function loadWith(script: string) {
  const page = await load()
  await page.evaluate(`{ ${script}; undefined }`)
  await tamperWithWorkers(page, script)
  return page
}

it.each(BROWSERS)('names private browsing and the memory option when %s', async (_, script) => {
  const page = await loadWith(script)
  const error = await page.evaluate(() => app.open().catch(({ code, message }) => ({ code, message })))
  expect(error).toEqual({
    code: 'storage-unavailable',
    message: expect.stringMatching(/private browsing.*memory: true/),
  })
})

it.each(BROWSERS)('works in memory when %s', async (_, script) => {
  const page = await loadWith(script)
  const found = await page.evaluate(async () => {
    await memoryApp.open()
    await memoryApp.lock('add', () => memoryApp.add('kept in memory'))
    return [memoryApp.leads, await memoryApp.ids()]
  })
  expect(found).toEqual([true, ['kept in memory']])
})
