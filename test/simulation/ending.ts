import { isDeepStrictEqual } from 'node:util'
import type { Operation, ServerId } from 'holdfast'
import type { ServerItem } from './api.js'
import { decide } from './deciding.js'
import type { Device } from './device.js'
import { requireSamePhotos } from './files/file-checks.js'
import { checkPromises } from './promises/index.js'
import { pullPastLostCreate } from './promises/pulls-hide-nothing.js'
import { linkUnsentLabel } from './relations/linking.js'
import { settle } from './settling.js'
import { needsDecision } from './user.js'
import type { World } from './world.js'

/** Longer than any backoff, and than any Retry-After that a fate gives. */
const ROUND_MS = 61_000
/**
 * Rounds in which no write reaches the server. With one request at a time and an endpoint that hangs, a request gets its
 * turn in every second round, and a write may need reads and uploads first.
 */
const MAX_IDLE_ROUNDS = 16
/** Each round of decisions ends at least one operation, and a run makes at most two in a step. */
const MAX_DECISION_ROUNDS = 100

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

/**
 * Ends every fault but an endpoint that hangs. Whatever waits neither for that endpoint, nor for the user, nor for
 * another operation must then go, unprompted.
 */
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

  const isFree = (operation: Operation): boolean =>
    !needsDecision(operation) && !operation.blockedBy && operation.collection !== network.hanging
  const busy = (): Device[] => devices.filter(({ user }) => user.outbox.some(isFree))
  for (let idleRounds = 0; idleRounds < MAX_IDLE_ROUNDS && busy().length > 0; ) {
    const effects = world.api.history.length
    world.advance(ROUND_MS)
    for (const { client, user } of busy()) {
      if (user.outbox.some(({ status }) => status === 'waiting-auth')) world.follow(client.resumeAuth())
      if (setting.sending === 'on sync') world.follow(client.sync())
    }
    await recover(world)
    idleRounds = world.api.history.length > effects && !world.violation ? 0 : idleRounds + 1
  }
  for (const { user } of busy()) {
    const stuck = JSON.stringify(user.outbox.find(isFree))
    world.require(false, 'Promise 5', () => `${user.name} does not send an operation that waits for nothing: ${stuck}`)
  }
}

/** Empties every outbox, and requires that every device then equals the server. */
export async function finish(world: World): Promise<void> {
  if (world.network.hanging) {
    world.trace.push('the faults end, but for the endpoint that hangs')
    await calm(world)
    world.network.hanging = false
  }
  await emptyOutboxes(world)
  for (const rareCase of [pullPastLostCreate, linkUnsentLabel]) {
    if (await rareCase(world, world.devices[0] as Device)) await emptyOutboxes(world)
  }
  // An account that signed out with unsent changes comes back for them.
  for (const device of world.devices) {
    const other = device.account === 'ann' ? 'bob' : 'ann'
    if (device.users[other].writes.length > 0) Object.assign(device, { account: other, isDown: true })
  }
  if (world.devices.some(({ isDown }) => isDown)) await emptyOutboxes(world)
  if (world.violation) return

  // A request that is still running ends in the first minute, and the replica catches up in the second.
  for (let minute = 0; minute < (world.api.lagMs > 0 ? 2 : 1); minute++) {
    world.advance(ROUND_MS)
    await recover(world)
  }
  world.trace.push('every device pulls')
  // The first pull may only finish a listing that was cut off, whose earlier pages are then as old as they were.
  for (const mayBeResumed of [true, false]) {
    for (const { client } of world.devices) {
      for (const name of world.shown)
        if (!mayBeResumed || world.setting.pageSize < 100) world.follow(client.collections[name].pull())
    }
    await recover(world)
  }
  world.require(world.openCalls === 0, 'Calls end', () => `${world.openCalls} neither resolved nor rejected`)
  for (const device of world.devices) requireSameAsServer(world, device)
  if (!world.setting.files) return
  // The first read of an uploaded photo finds out, in the background, if someone has replaced it at once.
  for (const { client, user } of world.devices) {
    for (const { key } of user.rows.tasks) world.follow(client.collections.tasks.readFile(key, 'photo'))
  }
  await world.rest()
  for (const device of world.devices) {
    const comparing = requireSamePhotos(world, device)
    world.follow(comparing.catch((error) => world.require(false, 'No file is missing', () => String(error))))
  }
  await world.rest()
  world.require(world.openCalls === 0, 'Calls end', () => 'reading a file neither resolved nor rejected')
}

async function emptyOutboxes(world: World): Promise<void> {
  world.trace.push('the faults end')
  await calm(world)
  const undecided = (): Device[] => world.devices.filter(({ user }) => user.outbox.some(needsDecision))
  const tried = new Set<string>()
  for (let round = 0; round < MAX_DECISION_ROUNDS && undecided().length > 0 && !world.violation; round++) {
    for (const device of undecided()) {
      const operation = device.user.outbox.find(needsDecision) as Operation
      const choice = tried.has(operation.id) ? 'discard' : world.setting.ending
      const problem = device.user.problems.find(({ key }) => key === operation.key)
      if (problem) settle(world, device, problem, choice)
      else decide(world, device, operation, choice)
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

/** Compares every field that the app knows. A reference is compared as the id of the row that it names. */
function requireSameAsServer(world: World, { user }: Device): void {
  const server = world.api.servers[user.account]
  const ids = new Map(world.shown.flatMap((name) => user.rows[name].map(({ key, id }) => [key, id])))
  // Only a server with relations does away with the references to a deleted row.
  const idOfKey = (key: ServerId): unknown => ids.get(key as string) ?? (world.setting.relations ? key : null)
  const ifLive = (id: ServerId): unknown =>
    world.setting.relations || server.collection('projects').get(id) ? id : null
  for (const name of world.shown) {
    const ours = user.rows[name].map(({ id, data }) => lineOf({ ...data, id }, idOfKey)).sort()
    const theirs = server
      .collection(name)
      .rows()
      .map((row) => lineOf(row, ifLive))
      .sort()
    const describe = (): string => `${user.name} has ${name} ${ours.join(' ')}, and the server ${theirs.join(' ')}`
    world.require(isDeepStrictEqual(ours, theirs), 'Devices equal the server', describe)
  }
}

function lineOf(row: Partial<ServerItem>, idOf: (target: ServerId) => unknown): string {
  const { id, rev, name, title, note, tags, start, end, watchers, prefs = {} } = row
  const ref = (target?: ServerId | null): unknown => (target == null ? null : idOf(target))
  const links = [row.cover, ...(row.lines ?? [])].map((link) => link && [link.text, ref(link.labelId)])
  const refs = [ref(row.projectId), ref(row.parentId), row.labelIds?.map(ref), links]
  return JSON.stringify([id, rev, name, title, note, tags, start, end, ...refs, watchers, Object.entries(prefs).sort()])
}
