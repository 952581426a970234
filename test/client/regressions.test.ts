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
