import { multipart, rawUpload } from 'holdfast/files'
import { describe, expect, it } from 'vitest'
import { fileWorld, photo } from '../../support/file-api.js'
import { record } from '../../support/world.js'

const route =
  (method: string) =>
  ({ id }: any) => ({ method, path: `/tasks/${id}/photo` })
const WAYS = {
  'in the write': () => multipart(),
  'as a form after it': () => multipart({ request: route('POST'), remove: route('DELETE') }),
  'as a body after it': () => rawUpload({ request: route('PUT') }),
}
const carriesFile = ({ body }: { body: string }) => body.includes('mine')
const PLAIN = { idempotency: false, versions: false } as const

/** Syncs often enough for every retry and every step. */
async function settle(app: any) {
  for (let round = 0; round < 3; round++) {
    await app.sync()
    await app.clock.advance(60_000)
  }
}

describe.each(Object.entries(WAYS))('a file that is sent %s', (_, way) => {
  it('arrives once, and stays on the device without a download', async () => {
    const app = await fileWorld({ files: { photo: way() } })
    const write = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
    await app.sync()
    expect(await write.outcome()).toBe('confirmed')
    await app.tasks.pull()
    expect(app.received).toMatchObject([{ type: 'image/png', text: 'mine' }])
    expect([await app.onServer(), await app.read(write.key), app.downloads(), app.onDisk().length]).toEqual([
      'mine',
      'mine',
      0,
      1,
    ])
    expect(app.remote.rows()).toMatchObject([{ title: 'Leak' }])
  })

  it('can be replaced, edited around and removed from one open form', async () => {
    const app = await fileWorld({ files: { photo: way() } })
    const form = await app.tasks.get(await app.existing('old'))
    for (const text of ['mine', 'mine again']) {
      await app.tasks.update(form, { title: text }, { files: { photo: photo(text) } })
      await app.sync()
      expect([await app.outbox(), await app.onServer(), app.remote.get(1)!.title]).toEqual([[], text, text])
    }
    await app.tasks.update(form, {}, { files: { photo: null } })
    await app.sync()
    expect([await app.outbox(), app.remote.get(1)!.photo, app.onDisk()]).toEqual([[], null, []])
    expect((await app.tasks.get(form.key)).files).toEqual({})
  })

  it.each([
    ['with keys and versions', {}],
    ['without them', PLAIN],
  ])('needs no decision after a lost answer, %s', async (_, server) => {
    const app = await fileWorld({ files: { photo: way() }, server })
    const key = await app.existing()
    app.proxy.loseResponse(carriesFile)
    await app.tasks.update(key, { title: 'Leak' }, { files: { photo: photo('mine') } })
    await settle(app)
    expect([await app.outbox(), await app.onServer(), await app.read(key), app.onDisk().length]).toEqual([
      [],
      'mine',
      'mine',
      1,
    ])
  })

  it('survives a crash while it is on its way', async () => {
    const app = await fileWorld({ files: { photo: way() } })
    const held = app.proxy.holdResponse(carriesFile)
    const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
    app.sync().catch(() => {})
    await held.reached
    await app.device.crash()
    await settle(app)
    expect([await app.outbox(), app.remote.rows().length, await app.onServer(), await app.read(key)]).toEqual([
      [],
      1,
      'mine',
      'mine',
    ])
  })

  it('is kept after a 413, with the reason, and a retry repeats no earlier step', async () => {
    const app = await fileWorld({ files: { photo: way() } })
    app.proxy.answer({ status: 413, headers: { 'content-type': 'text/html' }, body: '<h1>Too large</h1>' }, carriesFile)
    const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
    await app.sync()
    const [failed] = await app.outbox()
    expect(failed).toMatchObject({
      status: 'permanent-failure',
      error: { httpStatus: 413, message: expect.stringContaining('too large') },
    })
    expect(await app.read(key)).toBe('mine')
    await app.device.client.outbox.retry(failed!)
    await app.sync()
    expect([await app.outbox(), await app.onServer(), app.remote.rows().length]).toEqual([[], 'mine', 1])
  })

  it.each([
    ['mine', 'mine'],
    ['theirs', 'theirs'],
  ] as const)("conflicts with a colleague's file, and %s wins when chosen", async (choice, text) => {
    const app = await fileWorld({ files: { photo: way() } })
    const key = await app.existing('old')
    await app.tasks.update(await app.tasks.get(key), {}, { files: { photo: photo('mine') } })
    await app.attach(1, 'theirs')
    await app.tasks.pull()
    await app.sync()
    const [problem] = await app.problems()
    expect([problem?.contested, await app.read(key), await app.onServer()]).toEqual([['photo'], 'mine', 'theirs'])
    await app.device.client.outbox.settle(problem!, choice)
    await app.sync()
    expect([await app.outbox(), await app.read(key), await app.onServer(), app.onDisk().length]).toEqual([
      [],
      text,
      text,
      1,
    ])
  })

  it('does not replace a newer file that was attached while it was on its way', async () => {
    const app = await fileWorld({ files: { photo: way() } })
    const held = app.proxy.holdResponse(carriesFile)
    const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
    const syncing = app.sync()
    await held.reached
    await app.tasks.update(await app.tasks.get(key), {}, { files: { photo: photo('newer') } })
    held.release()
    await syncing
    await app.sync()
    expect([await app.outbox(), await app.read(key), await app.onServer(), app.onDisk().length]).toEqual([
      [],
      'newer',
      'newer',
      1,
    ])
  })
})

it('repeats a form with the same key and the same bytes, after a restart too', async () => {
  const app = await fileWorld()
  const attempts: unknown[] = []
  app.proxy.loseResponse(
    ({ body, headers }) => !!body && attempts.push([headers['idempotency-key'], headers['content-type'], body]) > 0,
    { times: 2 },
  )
  await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
  await app.sync()
  await app.device.restart()
  await settle(app)
  expect(attempts).toEqual([attempts[0], attempts[0]])
  expect([await app.outbox(), app.server.effects.length]).toEqual([[], 1])
})

it('asks the user about a create with a file whose answer was lost, if the server has no keys', async () => {
  const app = await fileWorld({ server: PLAIN })
  app.proxy.loseResponse(carriesFile)
  const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
  await settle(app)
  const [problem] = await app.problems()
  expect([problem?.reason, app.received.length]).toEqual(['outcome-unknown', 1])
  await app.device.client.outbox.settle(problem!, { adopt: 1 })
  await settle(app)
  expect([await app.outbox(), await app.read(key), app.received.length, app.onDisk().length]).toEqual([
    [],
    'mine',
    1,
    1,
  ])
})

it('never repeats a POST of a file on its own: it compares the bytes, or else asks', async () => {
  const app = await fileWorld({ files: { photo: WAYS['as a form after it']() }, server: PLAIN })
  const [applied, lost] = [await app.existing(), await app.existing()]
  app.proxy.loseResponse(({ path }) => path === '/tasks/1/photo')
  app.proxy.answer({ status: 504 }, ({ path }) => path === '/tasks/2/photo')
  for (const key of [applied, lost]) await app.tasks.update(key, {}, { files: { photo: photo('mine') } })
  await settle(app)
  expect(app.writes().sort()).toEqual(['POST /tasks/1/photo', 'POST /tasks/2/photo'])
  const problems = await app.problems()
  expect(problems).toMatchObject([{ key: lost, reason: 'outcome-unknown' }])
  await app.device.client.outbox.settle(problems[0]!, 'mine')
  await settle(app)
  expect([await app.outbox(), await app.onServer(2), app.received.length]).toEqual([[], 'mine', 2])
})

it("gives remove the server's item, for a route that needs the file's own id", async () => {
  const remove = ({ id, item }: any) => ({ method: 'DELETE', path: `/tasks/${id}/photo`, query: { url: item.photo } })
  const app = await fileWorld({ files: { photo: multipart({ request: route('POST'), remove }) } })
  const key = await app.existing('old')
  const url = encodeURIComponent(String(app.remote.get(1)!.photo))
  await app.tasks.update(key, {}, { files: { photo: null } })
  await app.sync()
  expect([await app.outbox(), app.writes()]).toEqual([[], [`DELETE /tasks/1/photo?url=${url}`]])
})

it('sends null as JSON and the file after it, because a form cannot say null', async () => {
  const app = await fileWorld()
  const key = await app.existing()
  await app.tasks.update(key, { note: null }, { files: { photo: photo('mine') } })
  await app.sync()
  expect([await app.outbox(), app.remote.get(1)!.note, await app.onServer()]).toEqual([[], null, 'mine'])
})

it('keeps the file when the server saves the row and ignores the part', async () => {
  const app = await fileWorld()
  app.routes.set('/tasks', () => Response.json(app.remote.create({ title: 'Leak', photo: null }), { status: 201 }))
  const { key } = await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine') } })
  await app.sync()
  expect(await app.outbox()).toMatchObject([
    { status: 'permanent-failure', error: { message: expect.stringContaining('without its file') } },
  ])
  expect(await app.read(key)).toBe('mine')
})

it('sends small writes, and rows that refer to the new one, while uploads hang', async () => {
  const app = await fileWorld({ files: { photo: WAYS['as a body after it']() } })
  const holds = Array.from({ length: 8 }, () => app.proxy.holdRequest(carriesFile))
  const first = await app.tasks.create({ title: 'First' }, { files: { photo: photo('mine') } })
  for (let more = 0; more < 7; more++) await app.tasks.create({ title: 'More' }, { files: { photo: photo('mine') } })
  const child = await app.tasks.create({ title: 'Child', parentId: first.key })
  const syncing = app.sync()
  await holds[2]!.reached
  expect(await child.outcome()).toBe('confirmed')
  for (const { release } of holds) release()
  await syncing
  expect([await app.outbox(), app.received.length]).toEqual([[], 8])
})

it('shows the progress of a large file in the outbox', async () => {
  const app = await fileWorld({ files: { photo: WAYS['as a body after it']() } })
  const size = 9 * 2 ** 20
  const seen = record(app.device.client.outbox.watch())
  const held = app.proxy.holdResponse(({ method }) => method === 'PUT')
  await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('x'.repeat(size)) } })
  const syncing = app.sync()
  await expect.poll(() => seen.at(-1)?.[0]?.progress).toEqual({ sentBytes: size, totalBytes: size })
  held.release()
  await syncing
  expect((await app.onServer())?.length).toBe(size)
})

it.each([1, 9 * 2 ** 20])('does not take a redirect for the answer to %i bytes', async (size) => {
  const app = await fileWorld()
  app.proxy.answer({ status: 302, headers: { location: '/tasks' } })
  await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('x'.repeat(size)) } })
  await app.sync()
  expect(await app.outbox()).toMatchObject([{ error: { message: expect.stringContaining('redirect') } }])
})

describe("a file's name stays text", () => {
  const name = '../ż "a";\r\nX-Evil: 1?#%.png'

  it('in a form', async () => {
    const app = await fileWorld()
    await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine', name) } })
    await app.sync()
    expect(app.received).toMatchObject([{ name: name.replace('/', '_'), text: 'mine' }])
    expect(app.onDisk()).toEqual([expect.stringMatching(/files.[\da-f-]+$/)])
  })

  it.each([String, encodeURIComponent])('in a path and a header, when the app applies %o', async (escape_) => {
    const request = (file: any) => ({
      method: 'PUT',
      path: `/raw/${escape_(file.name)}`,
      headers: { 'x-name': escape_(file.name) },
    })
    const app = await fileWorld({ files: { photo: rawUpload({ request }) } })
    await app.tasks.create({ title: 'Leak' }, { files: { photo: photo('mine', name) } })
    await app.sync()
    const { path, headers } = app.proxy.requests.find(({ method }) => method === 'PUT')!
    expect([path, decodeURIComponent(String(headers['x-name']))]).toEqual([`/raw/${encodeURIComponent(name)}`, name])
  })
})

describe('a file that replaces an upload whose row could not be read back', () => {
  async function retaken() {
    const app = await fileWorld({ files: { photo: WAYS['as a body after it']() } })
    const key = await app.existing()
    await app.tasks.update(key, {}, { files: { photo: photo('blurred') } })
    const upload = app.proxy.holdResponse(({ method }) => method === 'PUT')
    const syncing = app.sync()
    await upload.reached
    for (let read = 0; read < 5; read++) app.proxy.answer({ status: 500 }, ({ method }) => method === 'GET')
    upload.release()
    await syncing
    app.proxy.clearFaults()
    await app.tasks.update(key, {}, { files: { photo: photo('sharp') } })
    return app
  }

  it('is no conflict with that upload', async () => {
    const app = await retaken()
    await app.tasks.pull()
    await settle(app)
    expect([await app.outbox(), await app.onServer(), app.onDisk().length]).toEqual([[], 'sharp', 1])
  })

  it("is a conflict with a colleague's file", async () => {
    const app = await retaken()
    await app.attach(1, 'theirs!')
    await settle(app)
    expect([await app.problems(), await app.onServer()]).toMatchObject([[{ contested: ['photo'] }], 'theirs!'])
  })
})

it('does not take the replaced file for its upload when the read after it lags', async () => {
  const app = await fileWorld({ files: { photo: WAYS['as a body after it']() }, tasks: { conflict: 'server-wins' } })
  const key = await app.existing('old')
  const before = await app.server.fetch(`${app.proxy.url}/tasks/1`)
  app.routes.set('/tasks/1', () => before.clone())
  await app.tasks.update(key, {}, { files: { photo: photo('mine') } })
  await app.sync()
  await app.tasks.update(key, { title: 'Edited' })
  app.routes.clear()
  await settle(app)
  expect([app.remote.get(1)!.title, await app.onServer(), await app.read(key)]).toEqual(['Edited', 'mine', 'mine'])
})

it("does not take a create's late answer for that of its file, when a pull has confirmed the create", async () => {
  const server = { idempotency: { field: 'requestKey' } }
  const app = await fileWorld({ files: { photo: WAYS['as a body after it']() }, server })
  const answer = app.proxy.holdResponse(({ method }) => method === 'POST')
  const upload = app.proxy.holdRequest(({ method }) => method === 'PUT')
  const write = await app.tasks.create({ title: 'Milk' }, { files: { photo: photo('mine') } })
  const syncing = app.sync()
  await answer.reached
  await app.tasks.pull()
  await upload.reached
  answer.release()
  app.routes.set('/tasks/1/photo', () => new Response(null, { status: 413 }))
  await app.tasks.pull()
  upload.release()
  await syncing
  expect([await app.problems(), await app.read(write.key)]).toMatchObject([[{ error: { httpStatus: 413 } }], 'mine'])
})

it('sends the file without asking when the server turns out to have the fields that go before it', async () => {
  const app = await fileWorld({ files: { photo: WAYS['as a body after it']() }, tasks: { conflict: 'manual' } })
  const key = await app.existing()
  await app.tasks.update(key, { note: 'Note' }, { files: { photo: photo('mine') } })
  app.remote.update(1, { note: 'Note' })
  await app.tasks.pull()
  await settle(app)
  expect([await app.outbox(), await app.onServer()]).toEqual([[], 'mine'])
})
