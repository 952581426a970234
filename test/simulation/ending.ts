import { isDeepStrictEqual } from 'node:util'
import type { Operation } from 'holdfast'
import { SHOWN } from './app.js'
import { decide, needsDecision } from './deciding.js'
import type { Device } from './device.js'
import { checkPromises } from './promises/index.js'
import type { World } from './world.js'

/** Longer than any backoff, and than any Retry-After that a fate gives. */
const ROUND_MS = 61_000
const MAX_ROUNDS = 8
/** Each round of decisions ends at least one operation, and a run makes at most two in a step. */
const MAX_DECISION_ROUNDS = 100

const isFree = (operation: Operation): boolean => !needsDecision(operation) && !operation.blockedBy

/** Starts the clients that have crashed or signed out, and checks the promises once all is at rest. */
export async function recover(world: World): Promise<void> {
  await world.rest()
  for (const device of world.devices) {
    device.disarm()
    if (!device.isDown || device.unstall) continue
    world.trace.push(`  ${device.users[device.account].name} starts`)
    world.follow(device.restart())
    await world.rest()
  }
  checkPromises(world)
}

/** Ends every fault. Whatever waits neither for the user nor for another operation must then go, unprompted. */
export async function calm(world: World): Promise<void> {
  const { network, devices, setting } = world
  network.heal()
  for (const device of devices) {
    device.disarm()
    device.unstall?.()
    Object.assign(device, { isOnline: true, canRefresh: true })
  }
  await recover(world)
  for (const device of devices.filter(({ mustSignIn }) => mustSignIn)) {
    device.mustSignIn = false
    world.follow(device.client.resumeAuth())
    await recover(world)
  }

  const busy = (): Device[] => devices.filter(({ user }) => user.outbox.some(isFree))
  for (let round = 0; round < MAX_ROUNDS && busy().length > 0; round++) {
    world.advance(ROUND_MS)
    for (const { client, user } of busy()) {
      if (user.outbox.some(({ status }) => status === 'waiting-auth')) world.follow(client.resumeAuth())
      if (setting.sending === 'on sync') world.follow(client.sync())
    }
    await recover(world)
  }
  for (const { user } of busy()) {
    const stuck = JSON.stringify(user.outbox.find(isFree))
    world.require(false, 'Promise 5', () => `${user.name} does not send an operation that waits for nothing: ${stuck}`)
  }
}

/** Empties every outbox, and requires that every device then equals the server. */
export async function finish(world: World): Promise<void> {
  await emptyOutboxes(world)
  // An account that signed out with unsent changes comes back for them.
  for (const device of world.devices) {
    const other = device.account === 'ann' ? 'bob' : 'ann'
    if (device.users[other].writes.length > 0) Object.assign(device, { account: other, isDown: true })
  }
  if (world.devices.some(({ isDown }) => isDown)) await emptyOutboxes(world)
  if (world.violation) return

  world.trace.push('every device pulls')
  world.advance(ROUND_MS)
  await recover(world)
  for (const { client } of world.devices) for (const name of SHOWN) world.follow(client.collections[name].pull())
  await recover(world)
  world.require(world.openCalls === 0, 'Calls end', () => `${world.openCalls} neither resolved nor rejected`)
  for (const device of world.devices) requireSameAsServer(world, device)
}

async function emptyOutboxes(world: World): Promise<void> {
  world.trace.push('the faults end')
  await calm(world)
  const undecided = (): Device[] => world.devices.filter(({ user }) => user.outbox.some(needsDecision))
  const tried = new Set<string>()
  for (let round = 0; round < MAX_DECISION_ROUNDS && undecided().length > 0 && !world.violation; round++) {
    for (const device of undecided()) {
      const operation = device.user.outbox.find(needsDecision) as Operation
      decide(world, device, operation, tried.has(operation.id) ? 'discard' : world.setting.ending)
      tried.add(operation.id)
    }
    await calm(world)
  }
  for (const { user } of world.devices)
    world.require(
      user.outbox.length === 0,
      'Promise 5',
      () => `${user.name} is left with ${JSON.stringify(user.outbox)}`,
    )
}

function requireSameAsServer(world: World, { user }: Device): void {
  const server = world.api.servers[user.account]
  const byId = (rows: { id?: unknown; rev?: number }[]): string[] => rows.map(({ id, rev }) => `${id}@${rev}`).sort()
  for (const name of SHOWN) {
    // Promise 3 has compared each row's fields with the revision that it names.
    const ours = byId(user.rows[name].map(({ id, data: { rev } }) => ({ id, rev })))
    const theirs = byId(server.collection(name).rows())
    const describe = (): string => `${user.name} has ${name} [${ours}], and the server [${theirs}]`
    world.require(isDeepStrictEqual(ours, theirs), 'Devices equal the server', describe)
  }
}
