import { rawUpload } from 'holdfast/files'
import { describe, expect, it } from 'vitest'
import { fileWorld, photo, serveBehindProxy } from '../../support/file-api.js'

const isDownload = ({ path }: { path: string }) => path.startsWith('/blobs/')

describe('readFile', () => {
  it('downloads once for all who ask, and then works offline', async () => {
    const app = await fileWorld()
    const key = await app.existing('abc')
    expect((await app.tasks.get(key)).files).toEqual({ photo: { onDevice: false } })
    expect(await Promise.all([app.read(key), app.read(key)])).toEqual(['abc', 'abc'])
    await app.proxy.goOffline()
    await app.device.restart()
    expect([await app.read(key), app.downloads()]).toEqual(['abc', 1])
    expect((await app.tasks.get(key)).files).toEqual({ photo: { type: 'image/png', size: 3, onDevice: true } })
  })

  it('keeps the file when only the signature of its URL changes, and drops it when it is replaced', async () => {
    const app = await fileWorld()
    const key = await app.existing('abc')
    await app.read(key)
    app.remote.update(1, { photo: `${app.remote.get(1)!.photo}?signature=2` })
    await app.tasks.pull()
    expect([await app.read(key), app.downloads()]).toEqual(['abc', 1])
    await app.attach(1, 'new')
    await app.tasks.pull()
    expect(await app.read(key)).toBe('new')
    await expect.poll(app.onDisk).toHaveLength(1)
  })

  it('reads the row again once when a URL is refused', async () => {
    const app = await fileWorld()
    const key = await app.existing('abc')
    for (const _ of [1, 2, 3]) app.proxy.answer({ status: 403 }, isDownload)
    await expect(app.read(key)).rejects.toMatchObject({ code: 'request-failed', httpStatus: 403 })
    app.remote.update(1, { photo: `${app.remote.get(1)!.photo}?signature=2` })
    expect(await app.read(key)).toBe('abc')
    expect(app.proxy.requests.at(-1)?.path).toContain('signature=2')
  })

  it('evicts the file that was read longest ago, and never an unsent one', async () => {
    const app = await fileWorld({ client: { limits: { fileCacheBytes: 8 } } })
    const keys = [await app.existing('aaaa'), await app.existing('bbbb'), await app.existing('cccc')]
    await app.tasks.create({ title: 'Unsent' }, { files: { photo: photo('x'.repeat(20)) } })
    for (const index of [0, 1, 0, 2]) await app.read(keys[index]!)
    const onDevice = async () => (await app.tasks.find()).map(({ files }: any) => files.photo.onDevice)
    await expect.poll(onDevice).toEqual([true, false, true, true])
    await expect.poll(app.onDisk).toHaveLength(3)
  })

  it('returns a file that is larger than the whole cache', async () => {
    const app = await fileWorld({ client: { limits: { fileCacheBytes: 1 } } })
    const texts = ['small', 'x'.repeat(5 * 2 ** 20)]
    for (const text of texts) {
      const blob = await app.tasks.readFile(await app.existing(text), 'photo')
      await app.sync()
      expect((await blob.text()).length).toBe(text.length)
    }
  })

  it.each<[string, string, (proxy: any) => unknown]>([
    ['is cut off', 'request-failed', (proxy) => proxy.loseResponse(isDownload, { cut: 'mid-answer' })],
    ['falls silent', 'request-failed', (proxy) => proxy.holdResponse(isDownload)],
    ['is a part', 'request-failed', (proxy) => proxy.answer({ status: 206, body: 'ab' })],
    [
      'is a login page',
      'request-failed',
      (proxy) => proxy.answer({ status: 200, headers: { 'content-type': 'text/html' }, body: '<p>' }),
    ],
    ['is too large', 'limit-exceeded', (proxy) => proxy.answer({ status: 200, body: 'x'.repeat(11) })],
  ])('keeps nothing of a download that %s', async (kind, code, arm) => {
    const app = await fileWorld({ client: { limits: { fileBytes: 10 } } })
    const key = await app.existing('abcdef')
    if (kind === 'falls silent') await app.device.restart({ http: { baseUrl: app.proxy.url, timeoutMs: 50 } })
    arm(app.proxy)
    await expect(app.read(key)).rejects.toMatchObject({ code })
    expect(app.onDisk()).toEqual([])
    await app.device.restart({ http: { baseUrl: app.proxy.url } })
    expect(await app.read(key)).toBe('abcdef')
  })

  it('stops for the caller who aborts, and goes on for the other', async () => {
    const app = await fileWorld()
    const key = await app.existing('abc')
    const held = app.proxy.holdResponse(isDownload)
    const controller = new AbortController()
    const [aborted, other] = [app.tasks.readFile(key, 'photo', { signal: controller.signal }), app.read(key)]
    await held.reached
    controller.abort()
    await expect(aborted).rejects.toMatchObject({ name: 'AbortError' })
    held.release()
    expect(await other).toBe('abc')
  })

  it("sends the account's headers to the API, and not to another origin, directly or by a redirect", async () => {
    const seen: unknown[] = []
    const note = ({ headers }: Request) => seen.push([headers.get('authorization'), headers.get('x-api-key')])
    const storage = await serveBehindProxy(async (request) => new Response(`file ${note(request)}`))
    const app = await fileWorld({
      client: { auth: { headers: () => ({ authorization: 'Bearer a', 'x-api-key': 'b' }) } },
    })
    app.routes.set('/moved', (request) => (note(request) ? Response.redirect(`${storage.url}/a`) : Response.error()))
    for (const url of ['/moved', `${storage.url}/b`]) app.remote.create({ title: 'Leak', photo: url })
    await app.tasks.pull()
    for (const { key } of await app.tasks.find()) await app.read(key)
    expect(seen).toEqual([
      ['Bearer a', 'b'],
      [null, null],
      [null, null],
    ])
  })

  it('gives undefined for a row without the file, and refuses a name that is not declared', async () => {
    const app = await fileWorld()
    const key = await app.existing()
    expect([await app.read(key), await app.read('no such row')]).toEqual([undefined, undefined])
    await expect(app.read(key, 'scan')).rejects.toMatchObject({ code: 'invalid-data' })
  })
})

it.each([
  ['keeps an upload on the device after one look at the server', undefined, 1],
  ["gives a colleague's file if it replaced the upload before the row was read back", 'hers', 2],
])('%s', async (_, theirs, downloads) => {
  const request = ({ id }: any) => ({ method: 'PUT', path: `/tasks/${id}/photo` })
  const app = await fileWorld({ files: { photo: rawUpload({ request }) } })
  const key = await app.existing()
  await app.tasks.update(key, {}, { files: { photo: photo('mine') } })
  const upload = app.proxy.holdResponse(({ method }) => method === 'PUT')
  const syncing = app.sync()
  await upload.reached
  if (theirs) await app.attach(1, theirs)
  upload.release()
  await syncing
  await expect.poll(async () => [await app.read(key), app.downloads()]).toEqual([theirs ?? 'mine', downloads])
})
