import { ACTS } from './acts.js'
import { takeControl } from './control.js'
import type { Device } from './device.js'
import { finish, recover } from './ending.js'
import { PLAINEST, type Scenario, type Setting, type Step } from './scenario.js'
import { World } from './world.js'

const PAUSE_MS = 2_000

/** Plays one scenario. Returns its world, which has the trace, and the violation if there was one. */
export async function play({ jitterSeed, setting, steps }: Scenario): Promise<World> {
  const world = new World(setting)
  const giveBack = takeControl(world, jitterSeed)
  try {
    const unusual = Object.entries(setting).filter(([name, value]) => PLAINEST[name as keyof Setting] !== value)
    world.trace.push(`setting: ${JSON.stringify(Object.fromEntries(unusual))}`)
    await Promise.all(world.devices.flatMap(({ client }) => world.shown.map((name) => client.collections[name].pull())))
    await world.rest()
    world.trace.length = 1
    world.network.hanging = setting.hangs
    for (const step of steps) if (!world.violation) await take(world, step)
    if (!world.violation) await finish(world)
    return world
  } finally {
    // A client that broke a promise may never finish closing, so this does not wait for it.
    const lines = world.trace.length
    for (const device of world.devices) void device.close()
    await world.rest()
    world.trace.length = lines
    giveBack()
  }
}

async function take(world: World, { device: index, act, writes, reads, disk, pause }: Step): Promise<void> {
  const device = world.devices[index] as Device
  const { type, ...details } = act
  world.trace.push(`${device.user.name}: ${type} ${JSON.stringify({ ...details, disk, pause })}`)
  // A commit stays stalled through the next step, so that what happens there queues up behind it.
  const stalled = world.devices.filter(({ unstall }) => unstall)
  if (device.isDown) {
    device.unstall?.()
    await recover(world)
  }

  world.network.fates = { writes: [...world.network.fates.writes, ...writes], reads: [...reads] }
  if (disk) device.arm(disk)
  await ACTS[type](world, device, act as never)
  await world.rest()
  if (pause) {
    world.advance(PAUSE_MS)
    await world.rest()
  }
  for (const { unstall } of stalled) unstall?.()
  await recover(world)
}
