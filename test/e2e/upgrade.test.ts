import { describe, expect, it, onTestFinished } from 'vitest'
import { isWrite, startBackend } from './client-app/backend.js'
import { eventually } from './client-app/harness.js'
import { type Build, setUpBuilds, type Tab } from './upgrade-app/harness.js'

const HOLD_MS = 30 * 60_000

const devices = setUpBuilds()

describe.each(['processes', 'tabs'] as const)('an upgrade from the released build, in two %s', (kind) => {
  async function newDevice() {
    const backend = await startBackend()
    onTestFinished(backend.stop)
    const device = await devices[kind]()
    const open = async (build: Build, dataVersion = 0) => device(build, { ...(await backend.setup()), dataVersion })
    return { backend, open }
  }

  const untilLeading = (tab: Tab) => eventually(() => tab('report')).toMatchObject({ leads: true })

  /** The released build leads, and has sent one task. */
  async function releasedLeads() {
    const device = await newDevice()
    const old = await device.open('released')
    await untilLeading(old)
    await old('add', 'Doomed')
    await old('sync')
    return { ...device, old }
  }

  async function expectStopped(old: Tab): Promise<void> {
    await eventually(() => old('report')).toMatchObject({ leads: false, watchEnd: 'storage-newer' })
    for (const call of [['titles'], ['add', 'Too late'], ['sync']] as const)
      await expect(old(...call)).rejects.toMatchObject({ code: 'storage-newer' })
  }

  it('stops the old leader, sends its queued writes once, and keeps a held delete until it is due', async () => {
    const { backend, open, old } = await releasedLeads()
    await old('add', 'Kept')
    await old('sync')
    await old('setOffline', true)
    await old('add', 'Queued')
    await old('rename', 'Kept', 'Renamed')

    const current = await open('current')
    await current('remove', 'Doomed', HOLD_MS)
    await old('setOffline', false)
    await expectStopped(old)
    await untilLeading(current)
    await current('sync')
    await eventually(() => current('unsent')).toEqual(['delete'])
    expect(await backend.titles()).toEqual(['Doomed', 'Queued', 'Renamed'])
    expect(await current('titles')).toEqual(['Queued', 'Renamed'])

    await current('skipTime', HOLD_MS)
    await current('sync')
    expect(await backend.titles()).toEqual(['Queued', 'Renamed'])
    expect((await old('report')).sent).toEqual(['POST', 'POST'])
    expect((await current('report')).sent.sort()).toEqual(['DELETE', 'PATCH', 'POST'])
  })

  it('does not let an old leader that is online send the held delete, and applies its write in flight once', async () => {
    const { backend, open, old } = await releasedLeads()
    const { reached, release } = backend.proxy.holdResponse(isWrite)
    await old('add', 'In flight')
    await reached
    await old('rename', 'In flight', 'Edited behind it')

    const current = await open('current')
    await current('remove', 'Doomed', HOLD_MS)
    release()
    await expectStopped(old)
    await untilLeading(current)
    await current('sync')
    await eventually(() => current('unsent')).toEqual(['delete'])

    expect(await backend.titles()).toEqual(['Doomed', 'Edited behind it'])
    expect(await current('titles')).toEqual(['Edited behind it'])
    expect((await old('report')).sent).toEqual(['POST', 'POST'])
    const [, first, repeat] = backend.writes().map(({ headers }) => headers['idempotency-key'])
    expect(repeat).toBe(first)
    await expect(open('released')).rejects.toMatchObject({ code: 'storage-newer' })
  })

  it('runs no migration twice, and still runs a new one', async () => {
    const { open, old } = await releasedLeads()
    await old('close')
    const stepsRunBy = async (tab: Tab) => (await tab('report')).migrationSteps

    const migrated = await open('released', 1)
    await untilLeading(migrated)
    expect(await stepsRunBy(migrated)).toEqual([0])
    expect(await stepsRunBy(await open('current', 1))).toEqual([])
    await expectStopped(migrated)

    const next = await open('current', 2)
    expect([await stepsRunBy(next), await next('titles')]).toEqual([[1], ['Doomed']])
    await expect(open('current', 1)).rejects.toMatchObject({ code: 'storage-newer' })
  })
})
