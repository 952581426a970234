import fc from 'fast-check'
import { idempotency, sqliteStore } from 'holdfast/server'
import { expect, it } from 'vitest'
import { post } from './idempotency.suite.js'

const store = await sqliteStore(':memory:')
const once = idempotency({ store })
const send = (request, account: any = crypto.randomUUID()) => once(request, account, () => new Response('done'))
const seeded = { seed: 8, numRuns: 200 }

it('treats a quoted key and its bare form as the same key', async () => {
  const bareKeys = fc.stringMatching(/^[!#-+\--~]{1,255}$/)
  const property = fc.asyncProperty(bareKeys, async (key) => {
    const account = crypto.randomUUID()
    await send(post(key), account)
    expect((await send(post(JSON.stringify(key)), account)).headers.get('Idempotent-Replayed')).toBe('true')
  })
  await fc.assert(property, seeded)
})

it('runs the handler or names the fault, whatever the header holds', async () => {
  const headers = fc.string({ unit: fc.constantFrom(...'"\\, \tak;=é\x7f') })
  const property = fc.asyncProperty(headers, async (header) => {
    expect(await (await send(post(header))).text()).toMatch(/^done$|"code":"idempotency-key-invalid"/)
  })
  await fc.assert(property, seeded)
})

it.each(['', '""', '"open', 'one, two', '"one", "two"', '"\\n"', 'clé', 'k'.repeat(256)])(
  'answers 400 to the key %j',
  async (header) => {
    expect((await send(post(header))).status).toBe(400)
  },
)

it('tells keys apart by letter case', async () => {
  await send(post('key'), 'shop')
  expect((await send(post('KEY'), 'shop')).headers.has('Idempotent-Replayed')).toBe(false)
})

it('never replays a read', async () => {
  const read = () => send(post('read', null as any, 'http://api.test/orders', 'GET'), 'shop')
  await read()
  expect((await read()).headers.has('Idempotent-Replayed')).toBe(false)
})

it('tells the developer about a missing account, a spent body and a bad setting', async () => {
  await expect(send(post('k'), null)).rejects.toThrow('Authenticate first')
  const spent = post('k')
  await spent.text()
  await expect(send(spent)).rejects.toThrow('read a clone')
  expect(() => idempotency({ store, keptForMs: Number.NaN })).toThrow('keptForMs')
})
