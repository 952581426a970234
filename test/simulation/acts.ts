import { decideAny } from './deciding.js'
import type { Device } from './device.js'
import { calm } from './ending.js'
import { ATTACHING } from './files/attaching.js'
import { pullAndCheck } from './promises/pulls-hide-nothing.js'
import { cancelAny } from './relations/cancelling.js'
import { LINKING } from './relations/linking.js'
import type { Act } from './scenario.js'
import type { Decision } from './user.js'
import type { World } from './world.js'
import { WRITING } from './writing.js'

const TIMEOUT_MS = 30_000
const KEY_LIFETIME_MS = 24 * 3_600_000

type Acts = { [Type in Act['type']]: (world: World, device: Device, act: Act<Type>) => unknown }

/** The client can no longer know that these writes are recent. A lagging read may take until its timeout to arrive. */
function forgetRecentWrites({ api, clock }: World, { user }: Device): void {
  if (api.lagMs === 0) return
  const recent = api.writtenAt.filter(({ by, at }) => by === user.name && clock.now() - at < api.lagMs + TIMEOUT_MS)
  for (const { name } of recent) user.unguarded.add(name)
}

/** What each kind of step does. None waits for the client, which may be waiting for a later step. */
export const ACTS: Acts = {
  ...WRITING,
  ...LINKING,
  ...ATTACHING,
  cancel: cancelAny,
  pull: pullAndCheck,
  decide: decideAny,
  calm,

  colleague(world, { account }, { collection, pick, change, move }) {
    world.api.meddle(account, collection, pick, change === 'delete' ? change : { [change]: world.newToken(), ...move })
  },

  async sync(world, { client }, { cancel }) {
    const controller = new AbortController()
    world.follow(client.sync({ signal: controller.signal }))
    await world.rest()
    if (cancel) controller.abort()
  },

  /** A slow pull carries a colleague's edit, and the answer to the user's action overtakes it. Chance seldom does this. */
  async 'cross a pull'(world, device, { collection, pick }) {
    world.api.meddle(device.account, collection, pick, { note: world.newToken() })
    world.network.fates.reads.unshift('hold response')
    world.follow(device.client.collections[collection].pull())
    await world.rest()
    WRITING.run(world, device, { type: 'run', collection, pick, on: 'key', action: 'tag', bad: undefined })
  },

  /** A pull brings a colleague's title while the form is open, and then the user saves it. */
  async 'save after a pull'(world, device, act) {
    world.api.meddle(device.account, act.collection, act.pick, { title: world.newToken() })
    world.follow(device.client.collections[act.collection].pull())
    await world.rest()
    WRITING.update(world, device, {
      ...act,
      type: 'update',
      on: 'form',
      bad: undefined,
      move: undefined,
      project: undefined,
    })
  },

  page(world, device, { load }) {
    if (!device.pager) {
      device.pager = device.client.collections.tasks.pager({ pageSize: 2 })
      device.pager.state$.subscribe({
        next({ rows }) {
          const keys = rows.map(({ key }) => key)
          world.require(new Set(keys).size === keys.length, 'Promise 3', () => 'a pager shows a row twice')
        },
        error: (error) => world.expectCoded(error),
      })
    }
    world.follow(device.pager[load]())
  },

  release: ({ network }, _, { pick, drop }) => network.release(pick, !drop),

  'toggle network'(_, device, { noticed }) {
    device.isOnline = !device.isOnline
    if (!noticed) return
    device.clock.seemsOffline = !device.isOnline
    if (device.isOnline) device.clock.hint()
  },

  async wait(world, _, { ms }) {
    if (ms >= KEY_LIFETIME_MS) {
      // No network or disk holds anything for a day.
      for (const device of world.devices) device.unstall?.()
      world.network.heal()
      await world.rest()
      // Nor does the server work on a request for that long.
      world.advance(TIMEOUT_MS)
      await world.rest()
      world.keysHaveExpired = true
    }
    world.advance(ms)
  },

  'set clock'(world, device, { ms }) {
    forgetRecentWrites(world, device)
    device.clock.jump(ms)
    device.wasSetBack ||= ms < 0
    device.wasSetForward ||= ms > 0
  },

  restart: (world, device, { crash }) => world.follow(device.restart({ crash })),

  'switch account'(world, device, { unsent }) {
    const { user, client } = device
    const erasure: Decision = { kind: 'erase', state: 'open', at: world.tick() }
    if (unsent === 'discard') user.decisions.push(erasure)
    // The database may be erased, and then nothing is left that could go back.
    user.newest.clear()
    user.forms.length = 0
    if (unsent === 'discard' || user.outbox.length === 0) forgetRecentWrites(world, device)
    device.isDown = true
    const call = client.logout({ unsent }).finally(() => user.newest.clear())
    world.follow(call, [erasure], () => {
      device.account = user.account === 'ann' ? 'bob' : 'ann'
    })
  },

  'expire tokens'({ api }, device, { refreshable }) {
    api.servers[device.account].expireTokens()
    device.canRefresh = refreshable
  },

  'sign in'(world, device) {
    device.canRefresh = true
    world.follow(device.client.resumeAuth())
  },

  'expire cursors': ({ api }, { account }) => api.servers[account].expireCursors(),
}
