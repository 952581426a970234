import { idempotency } from 'holdfast/server'
import { beforeEach, describe, expect, it } from 'vitest'

export function post(key, body = 'tea', url = 'http://api.test/orders', method = 'POST') {
  return new Request(url, { method, body, headers: key === undefined ? {} : { 'Idempotency-Key': key } })
}

export function gate() {
  let open
  const opened = new Promise<void>((resolve) => {
    open = resolve
  })
  return { open, opened }
}

/** What every store must do. `openStore` gives an empty database. */
export function idempotencySuite(name, openStore) {
  describe(`idempotency on ${name}`, () => {
    let store
    let once
    let time

    const query = (sql, params?) => store.transaction((tx) => tx.query(sql, params))
    const orders = async () => (await query('SELECT item FROM orders ORDER BY item')).map((row) => row.item)
    const insert = (tx, item) => tx.query('INSERT INTO orders (item) VALUES ($1)', [item])
    const created = () => Response.json({ id: crypto.randomUUID() }, { status: 201, headers: { ETag: '"1"' } })
    const order = (request, { account = 'shop', respond = created }: any = {}) =>
      once(request, account, async (tx) => {
        await insert(tx, await request.text())
        return respond(tx)
      })
    const verdict = async (response) => [response.status, (await response.json()).code]

    beforeEach(async () => {
      store = await openStore()
      time = 1_800_000_000_000
      once = idempotency({ store, now: () => time, keptForMs: 1000, maxRequestBytes: 100, maxResponseBytes: 100 })
      await query('CREATE TABLE orders (item TEXT NOT NULL)')
    })

    it('answers a repeat with the first response, marked, and has one effect', async () => {
      const first = await order(post('k'))
      const repeat = await order(post('k', 'tea', 'http://other-instance.test/orders'))
      expect([repeat.status, repeat.headers.get('ETag'), await repeat.json()]).toEqual([201, '"1"', await first.json()])
      expect([first, repeat].map(({ headers }) => headers.get('Idempotent-Replayed'))).toEqual([null, 'true'])
      expect(await orders()).toEqual(['tea'])
    })

    it.each([
      ['no content', 204, null],
      ['bytes that are not text', 200, Uint8Array.of(0, 255, 239, 187, 191)],
    ])('replays %s', async (_, status, body) => {
      await order(post('k'), { respond: () => new Response(body, { status }) })
      const repeat = await order(post('k'))
      expect([repeat.status, [...new Uint8Array(await repeat.arrayBuffer())]]).toEqual([status, [...(body ?? [])]])
    })

    it('answers 409 while the first request runs, and replays once it is done', async () => {
      const [started, finish] = [gate(), gate()]
      const respond = () => {
        started.open()
        return finish.opened.then(created)
      }
      const first = order(post('k'), { respond })
      await started.opened
      const early = await order(post('k'))
      finish.open()
      expect(early.headers.get('Content-Type')).toBe('application/problem+json')
      expect(await verdict(early)).toEqual([409, 'idempotency-key-in-use'])
      expect(await (await first).json()).toEqual(await (await order(post('k'))).json())
      expect(await orders()).toEqual(['tea'])
    })

    it('replays to every one of many simultaneous repeats', async () => {
      await order(post('k'))
      const repeats = await Promise.all(Array.from({ length: 20 }, () => order(post('k'))))
      expect(new Set(repeats.map(({ status }) => status))).toEqual(new Set([201]))
      expect(await orders()).toEqual(['tea'])
    })

    it.each([
      ['body', () => post('k', 'coffee')],
      ['path', () => post('k', 'tea', 'http://api.test/refunds')],
      ['query', () => post('k', 'tea', 'http://api.test/orders?rush')],
      ['method', () => post('k', 'tea', 'http://api.test/orders', 'PUT')],
    ])('answers 422 to the same key with another %s', async (_, other) => {
      await order(post('k'))
      expect(await verdict(await order(other()))).toEqual([422, 'idempotency-key-reused'])
      expect(await orders()).toEqual(['tea'])
    })

    it('keeps accounts apart, whatever their names hold', async () => {
      await order(post('b:c'), { account: 'a' })
      await order(post('c'), { account: 'a:b' })
      await order(post('c'), { account: "'); --\0" })
      expect(await orders()).toHaveLength(3)
    })

    it.each([401, 412, 429, 500])('undoes the effect of a %i, and lets the key be tried again', async (status) => {
      const refused = await order(post('k'), { respond: () => new Response('no', { status }) })
      expect([refused.status, await refused.text(), await orders()]).toEqual([status, 'no', []])
      expect((await order(post('k'))).status).toBe(201)
    })

    it('undoes the effect of a handler that throws, and lets the key be tried again', async () => {
      await expect(order(post('k'), { respond: () => Promise.reject(new Error('bug')) })).rejects.toThrow('bug')
      await order(post('k'))
      expect(await orders()).toEqual(['tea'])
    })

    it('undoes the effect when the key cannot be stored', async () => {
      const respond = (tx) => tx.query('DROP TABLE holdfast_keys').then(created)
      await expect(order(post('k'), { respond })).rejects.toThrow('holdfast_keys')
      expect(await orders()).toEqual([])
    })

    it('runs a request again once its key has expired', async () => {
      await order(post('k'))
      time += 999
      await order(post('k'))
      expect(await orders()).toEqual(['tea'])
      time += 1
      await order(post('k', 'coffee'))
      expect(await orders()).toEqual(['coffee', 'tea'])
    })

    it('deletes expired keys by itself', async () => {
      await order(post('old'))
      time += 60_000
      await order(post('new'))
      expect(await query('SELECT id FROM holdfast_keys')).toHaveLength(1)
    })

    it('runs every request that has no key, unless keys are required', async () => {
      await order(post(undefined))
      await order(post(undefined))
      once = idempotency({ store, required: true })
      expect(await verdict(await order(post(undefined)))).toEqual([400, 'idempotency-key-missing'])
      expect(await orders()).toEqual(['tea', 'tea'])
    })

    it('sends a cookie once and stores no credential', async () => {
      const request = post('k')
      request.headers.set('Authorization', 'Bearer secret')
      const first = await order(request, { respond: () => new Response('', { headers: { 'Set-Cookie': 's=secret' } }) })
      expect(first.headers.get('Set-Cookie')).toBe('s=secret')
      expect(JSON.stringify(await query('SELECT * FROM holdfast_keys'))).not.toContain('secret')
    })

    it('stops reading an endless request or response, and commits nothing', async () => {
      const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(64)) })
      const upload = new Request(post('k'), { body: endless(), duplex: 'half' } as RequestInit)
      expect(await verdict(await order(upload))).toEqual([413, 'request-too-large'])
      const download = order(post('k'), { respond: () => new Response(endless()) })
      await expect(download).rejects.toMatchObject({ code: 'limit-exceeded' })
      expect(await orders()).toEqual([])
    })

    it('refuses a query after its transaction has ended', async () => {
      const leaked = await store.transaction(async (tx) => tx)
      await expect(insert(leaked, 'late')).rejects.toMatchObject({ code: 'transaction-ended' })
    })

    it('binds parameters by number, and text as text', async () => {
      const rows = await query("SELECT $2 || '$1' AS second, $1 || '' AS first", ["'; --", 'é🍵'])
      expect(rows).toEqual([{ second: 'é🍵$1', first: "'; --" }])
    })
  })
}
