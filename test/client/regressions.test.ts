import { describe, expect, it } from 'vitest'
import { world } from '../support/world.js'

describe('an old read', () => {
  it('does not undo a confirmed edit whose row could not be read back', async () => {
    const app = world()
    const key = await app.existing()
    const hold = app.server.holdResponse({ match: 'GET' })
    const pull = app.tasks.pull().catch(() => {})
    await hold.reached
    await app.tasks.update(key, { title: 'Mine' })
    app.server.answer({ status: 204 }, { match: 'PATCH', applied: true })
    app.server.answer({ status: 500 }, { match: 'GET', times: Infinity })
    await app.sync()
    expect(await app.tasks.get(key)).toMatchObject({ data: { title: 'Mine' }, sync: { status: 'confirmed' } })

    hold.release()
    await pull
    expect(await app.titles()).toEqual(['Mine'])
  })
})

describe('a failed pull', () => {
  it('backs off although a full disk cannot record the failure', async () => {
    const app = world()
    await app.device.restart({ scheduler: app.clock.scheduler })
    app.server.answer({ status: 500 }, { times: 20 })
    await app.tasks.pull().catch(() => {})
    await expect.poll(() => app.clock.dueIn('pull')).toBeGreaterThan(0)

    app.device.disk.failCommit({ times: Infinity })
    app.clock.advance(1_000)
    await expect.poll(() => app.clock.dueIn('pull')).toBeGreaterThan(0)
    expect(app.server.requests).toHaveLength(2)
  })
})

describe('a failed create with a client id', () => {
  it('does not lose a later edit when the server turns out to have the row', async () => {
    const app = world({ server: { ids: 'client' }, tasks: { maxAttempts: 1 } })
    const { key } = await app.tasks.create({ title: 'First' })
    app.server.answer({ status: 500 }, { match: 'POST', applied: true })
    await app.sync()
    expect(await app.only()).toMatchObject({ status: 'permanent-failure' })

    await app.tasks.update(key, { title: 'Edited' })
    await app.sync()
    expect(await app.titles()).toEqual(['Edited'])
    for (const operation of await app.outbox()) await app.client.outbox.resolve(operation, 'mine')
    await app.sync()
    expect(app.remote.rows()).toMatchObject([{ title: 'Edited' }])
  })
})
