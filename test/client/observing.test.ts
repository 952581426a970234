import { metrics } from 'holdfast'
import { expect, it } from 'vitest'
import { record, world } from '../support/world.js'

it('metrics say how long the queue has waited, where it is stuck and how old the data is', async () => {
  const app = world()
  const plugin = metrics({ now: app.clock.now })
  await app.device.restart({ plugins: [plugin] })
  await app.tasks.update(await app.existing(), { title: 'Mine' })
  app.remote.update(1, { done: true })
  app.server.loseResponse({ match: 'POST' })
  await app.tasks.create({ title: 'Milk' })
  await app.sync()
  await app.sync()
  await app.tasks.create({ title: 'Held' })
  app.server.answer({ status: 429, headers: { 'retry-after': '60' } })
  await app.sync()
  app.clock.advance(5000)

  await expect.poll(plugin.snapshot).toMatchObject({
    firstReadMs: expect.any(Number),
    outbox: { counts: { pending: 1 }, oldestPendingAgeMs: 5000, confirmed: 2 },
    dataAgeMs: { tasks: 5000 },
    requests: {
      byOutcome: { network: 1, conflict: 1, 'rate-limited': 1 },
      byStatus: { 412: 1, 429: 1 },
      idempotentReplays: 1,
    },
    drain: { runs: 3, rest: 'held', stops: { idle: 2, held: 1 } },
  })
})

it('events hold no token, payload or query', async () => {
  const app = world({ server: { tokens: true, validate: ({ row }) => `${row.title} is taken` } })
  const events = record(app.client.events$)
  await app.tasks.create({ title: 'secret' })
  await app.sync()
  await app.tasks.pull({ params: { title: 'secret' } })
  expect(events).toContainEqual(
    expect.objectContaining({ state: 'permanentFailure', category: 'rejected', httpStatus: 422 }),
  )
  expect(JSON.stringify(events)).not.toMatch(/secret|token-/)
})

it('the first plugin is outermost', async () => {
  const order: string[] = []
  const plugin = (name: string) => ({
    name,
    fetch:
      (next: any) =>
      (...args: any[]) =>
        order.push(name) && next(...args),
  })
  await world({ client: { plugins: [plugin('outer'), plugin('inner')] } }).tasks.pull()
  expect(order).toEqual(['outer', 'inner'])
})

it("a throwing plugin is reported, and does not change a write's fate", async () => {
  const fail = () => JSON.parse('')
  const plugins = [
    { name: 'a', start: fail },
    { name: 'b', observe: fail },
    { name: 'c', start: () => fail },
  ]
  const app = world({ client: { plugins } })
  const events = record<any>(app.client.events$)
  const write = await app.tasks.create({ title: 'Milk' })
  await app.sync()
  await app.client.close()
  expect(await write.outcome()).toBe('confirmed')
  expect(events.flatMap(({ plugin }) => plugin ?? []).sort()).toEqual(['a', 'b', 'c'])
})
