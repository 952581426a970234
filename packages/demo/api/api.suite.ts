import { Schema } from 'holdfast/schema'
import { describe, expect, it } from 'vitest'
import { Message } from '../model.js'
import { type NewDatabase, photoForm, setUp, task } from './caller.suite.js'

const titles = (items) => items.map(({ title }) => title)
const sequences = ({ items }) => items.map(({ sequence }) => sequence)

/** What the example API does on every database. */
export function apiSuite(name: string, newDatabase: NewDatabase) {
  describe(`the example API on ${name}`, () => {
    it('takes a refreshed token in place of an expired one', async () => {
      const { anyone, home, work } = await setUp(newDatabase)
      await anyone('POST /switches/home/expire-token')
      expect(await home('GET /tasks')).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer' } })
      expect([(await anyone('GET /messages')).status, (await work('GET /tasks')).status]).toEqual([401, 200])

      expect((await anyone('POST /sessions/refresh', { refreshToken: home.session.accessToken })).status).toBe(401)
      const { body } = await anyone('POST /sessions/refresh', { refreshToken: home.session.refreshToken })
      expect((await anyone('GET /tasks', undefined, { Authorization: `Bearer ${body.accessToken}` })).status).toBe(200)
      expect((await home('GET /tasks')).status).toBe(401)
    })

    it('creates one task for a repeated key, and shows it to no other account', async () => {
      const { home, work } = await setUp(newDatabase)
      const first = await home('POST /tasks', task(), { 'Idempotency-Key': 'k' })
      const repeat = await home('POST /tasks', task(), { 'Idempotency-Key': 'k' })
      expect(first).toMatchObject({ status: 201, body: { ...task(), etag: first.headers.etag } })
      expect(repeat).toMatchObject({ body: first.body, headers: { 'idempotent-replayed': 'true' } })
      expect([(await home('GET /tasks')).body, (await work('GET /tasks')).body]).toEqual([[first.body], []])
      for (const method of ['GET', 'DELETE']) expect((await work(`${method} /tasks/${first.body.id}`)).status).toBe(404)
    })

    it("refuses a write made before a colleague's edit", async () => {
      const { anyone, home } = await setUp(newDatabase)
      const { id, etag } = (await home('POST /tasks', task())).body
      await anyone(`PATCH /switches/home/tasks/${id}`, { notes: 'theirs' })
      expect((await home(`PATCH /tasks/${id}`, { done: true }, { 'If-Match': etag })).status).toBe(412)
      expect((await home(`DELETE /tasks/${id}`, undefined, { 'If-Match': etag })).status).toBe(412)
      expect((await home(`PATCH /tasks/${id}`, { done: true })).status).toBe(428)

      const { headers } = await home(`GET /tasks/${id}`)
      await home(`PATCH /tasks/${id}`, { done: true, deleted: true }, { 'If-Match': headers.etag })
      expect((await home(`GET /tasks/${id}`)).body).toMatchObject({ ...task(), notes: 'theirs', done: true })
    })

    it('lets one of many simultaneous edits of a version through', async () => {
      const { home } = await setUp(newDatabase)
      const { id, etag } = (await home('POST /tasks', task())).body
      const edits = [...'abcde'].map((title) => home(`PATCH /tasks/${id}`, { title }, { 'If-Match': etag }))
      expect((await Promise.all(edits)).map(({ status }) => status).sort()).toEqual([200, 412, 412, 412, 412])
    })

    it('pages tasks by Link, and skips none when one is deleted on the way', async () => {
      const { home } = await setUp(newDatabase)
      for (const title of 'abcd') await home('POST /tasks', task(title))
      const first = await home('GET /tasks?limit=2')
      await home(`DELETE /tasks/${first.body[0].id}`, undefined, { 'If-Match': first.body[0].etag })
      const second = await home(`GET ${first.headers.link.match(/^<\/api(.+)>; rel="next"$/)![1]}`)
      expect([titles([...first.body, ...second.body]), second.headers.link]).toEqual([[...'abcd'], undefined])
    })

    it('feeds changes and deletions, and expires a cursor that it never gave', async () => {
      const { home } = await setUp(newDatabase)
      for (const title of 'abc') await home('POST /tasks', task(title))
      const first = (await home('GET /tasks/changes?limit=2')).body
      const [a, b] = first.items
      await home(`PATCH /tasks/${a.id}`, { title: 'A' }, { 'If-Match': a.etag })
      await home(`DELETE /tasks/${b.id}`, undefined, { 'If-Match': b.etag })
      const second = (await home(`GET /tasks/changes?cursor=${first.cursor}`)).body
      expect([first.more, titles(second.items), second.deleted, second.more]).toEqual([true, ['c', 'A'], [b.id], false])
      const idle = await home(`GET /tasks/changes?cursor=${second.cursor}`)
      expect(idle.body).toEqual({ ...second, items: [], deleted: [] })
      expect((await home('GET /tasks/changes?cursor=99')).status).toBe(410)
    })

    it("attaches an account's own tags in the order given, and no other account's", async () => {
      const { home, work } = await setUp(newDatabase)
      const tags = [(await home('POST /tags', { name: 'A' })).body, (await home('POST /tags', { name: 'B' })).body]
      const [a, b] = tags.map(({ id }) => id)
      const { id } = (await home('POST /tasks', { ...task(), tags: [b, a, b] })).body
      expect((await home(`GET /tasks/${id}`)).body.tags).toEqual([b, a])
      expect([(await home('GET /tags')).body, (await work('GET /tags')).body]).toEqual([tags, []])
      expect((await work('POST /tasks', { ...task(), tags: [a] })).status).toBe(422)
      for (const method of ['GET', 'DELETE']) expect((await work(`${method} /tags/${a}`)).status).toBe(404)
    })

    it('takes a deleted tag off its tasks, feeds that change, and leaves the tag out of later writes', async () => {
      const { home } = await setUp(newDatabase)
      const { id } = (await home('POST /tags', { name: 'A' })).body
      for (const title of 'ab') await home('POST /tasks', { ...task(title), tags: [id] })
      await home('POST /tasks', task('untagged'))
      const { cursor } = (await home('GET /tasks/changes')).body
      expect([(await home(`DELETE /tags/${id}`)).status, (await home(`GET /tags/${id}`)).status]).toEqual([204, 404])
      expect((await home(`GET /tasks/changes?cursor=${cursor}`)).body.items).toMatchObject([{ tags: [] }, { tags: [] }])
      expect(await home('POST /tasks', { ...task(), tags: [id] })).toMatchObject({ status: 201, body: { tags: [] } })
    })

    it('stores one photo for a repeated key, and serves it to no other account', async () => {
      const { url, anyone, home, work } = await setUp(newDatabase)
      const taskId = (await home('POST /tasks', task())).body.id
      const bytes = Uint8Array.from({ length: 2_000_000 }, (_, index) => index)
      const form = await photoForm(taskId, bytes)
      const { body } = await home('POST /photos', form, { 'Idempotency-Key': 'k' })
      expect((await home('POST /photos', form, { 'Idempotency-Key': 'k' })).body).toEqual(body)
      expect([(await home('GET /photos')).body, (await work('GET /photos')).body]).toEqual([[body], []])
      expect((await home(`GET /photos/${body.id}`)).body).toEqual(body)

      const image = await fetch(`${url}/${body.image}`, { headers: home.headers })
      const isSame = Buffer.from(await image.arrayBuffer()).equals(bytes)
      expect([image.headers.get('content-type'), isSame]).toEqual(['image/png', true])
      for (const line of [`GET /${body.image}`, `GET /photos/${body.id}`, `DELETE /photos/${body.id}`])
        expect([(await work(line)).status, (await anyone(line)).status]).toEqual([404, 401])
      expect((await work('POST /photos', form)).status).toBe(422)
    })

    it('deletes a photo alone or with its task, and refuses one that it cannot take', async () => {
      const { home } = await setUp(newDatabase)
      const { id, etag } = (await home('POST /tasks', task())).body
      const post = async (bytes = 1, type?) => home('POST /photos', await photoForm(id, new Uint8Array(bytes), type))
      expect([(await post(10_000_001)).status, (await post(1, 'image/svg+xml')).status]).toEqual([413, 415])
      const [first, second] = [(await post()).body, (await post()).body]
      expect((await home(`DELETE /photos/${first.id}`)).status).toBe(204)
      expect((await home('GET /photos')).body).toEqual([second])
      await home(`DELETE /tasks/${id}`, undefined, { 'If-Match': etag })
      expect([(await home('GET /photos')).body, (await post()).status]).toEqual([[], 422])
    })

    it('numbers simultaneous messages without a gap, and pages them backwards', async () => {
      const { home, work } = await setUp(newDatabase)
      await Promise.all([home, work, home, work, home].map((call) => call('POST /messages', { text: 'hi' })))
      const newest = (await work('GET /messages?limit=3')).body
      const older = (await work(`GET /messages?limit=3&before=${newest.previous}`)).body
      expect([sequences(older), sequences(newest), older.previous]).toEqual([[1, 2], [3, 4, 5], null])
    })

    it("sets a message's author and sequence itself", async () => {
      const { home, work } = await setUp(newDatabase)
      const { body } = await home('POST /messages', { text: 'hi', author: 'work', sequence: 9 })
      expect((await work(`GET /messages/${body.id}`)).body).toEqual(body)
      const expected = { text: 'hi', author: 'home', sequence: 1, sentAt: expect.any(Date) }
      expect(Schema.decodeUnknownSync(Message)(body)).toEqual(expected)
    })

    it('feeds every message after a cursor, and only the newest without one', async () => {
      const { home, work } = await setUp(newDatabase)
      const feed = async (query) => (await work(`GET /messages/changes?limit=2&${query}`)).body
      const empty = await feed('')
      for (const text of 'abc') await home('POST /messages', { text })
      const first = await feed(`cursor=${empty.cursor}`)
      const second = await feed(`cursor=${first.cursor}`)
      expect([empty, first, second, await feed('')].map(sequences)).toEqual([[], [1, 2], [3], [2, 3]])
      expect([first.more, second.more, (await feed('cursor=4')).status]).toEqual([true, false, 410])
    })

    it.each([
      ['POST /tasks', task(' '), 422, 'title'],
      ['POST /tasks', task('a\0b'), 422, 'NUL'],
      ['POST /tasks', { ...task(), tags: ['unknown'] }, 422, 'no tag'],
      ['POST /tags', { name: ' ' }, 422, 'name'],
      ['POST /photos', { name: 'a.png' }, 400, 'form'],
      ['POST /tasks', undefined, 400, 'JSON'],
      ['POST /messages', { text: 'a'.repeat(100_001) }, 413, 'at most'],
      ['POST /sessions', { account: 'a/b' }, 422, 'account'],
      ['PATCH /switches/home', { offline: 'yes' }, 422, 'offline'],
      ['GET /tasks?after=99999999999', undefined, 400, 'after'],
      ['GET /messages?limit=many', undefined, 400, 'limit'],
      ['GET /tasks/%00', undefined, 404, 'nothing'],
    ])('explains why it refuses %s (%#)', async (line, body, status, reason) => {
      const { home } = await setUp(newDatabase)
      expect(await home(line, body)).toMatchObject({ status, body: { detail: expect.stringContaining(reason) } })
    })
  })
}
