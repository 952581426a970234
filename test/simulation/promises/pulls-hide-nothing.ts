import type { Effect, ServerItem } from '../api.js'
import type { Shown } from '../app.js'
import type { Device } from '../device.js'
import { mayBeHiddenByCascade } from '../relations/cascades.js'
import type { Act } from '../scenario.js'
import type { User } from '../user.js'
import type { World } from '../world.js'
import { WRITING } from '../writing.js'

/**
 * Pulls, and requires that a pull which succeeds leaves no row hidden. Only a pull that ends within its own step is
 * judged. One that takes longer may have joined an older pull, and one that resumes a listing has older pages.
 */
export async function pullAndCheck(world: World, device: Device, { collection, full }: Act<'pull'>): Promise<void> {
  const { user, client } = device
  const server = world.api.servers[user.account]
  const [requestsBefore, revBefore] = [server.requests.length, world.api.history.length]
  let hasSucceeded = false
  world.follow(client.collections[collection].pull({ full }), [], () => {
    hasSucceeded = true
  })
  await world.rest()
  if (!hasSucceeded || world.api.lagMs > 0 || device.unstall || device.isDown) return

  const listing = server.requests
    .slice(requestsBefore)
    .find(({ method, path }) => method === 'GET' && path === `/${collection}`)
  const { page = '1', offset = '0', after } = listing?.query ?? {}
  if (page !== '1' || offset !== '0' || after) return

  const isNew = ({ name }: ServerItem): boolean =>
    world.api.effectsOn(name).some(({ kind, rev }) => kind === 'create' && rev >= revBefore)
  const rows = server.collection(collection).rows() as ServerItem[]
  for (const name of hiddenRows(
    world,
    user,
    collection,
    rows.filter((row) => !isNew(row)),
  ))
    world.require(false, 'A pull hides no row', () => `${user.name} has pulled ${collection}, and does not see ${name}`)
}

/**
 * While a create waits for its retry, a colleague adds a row, which a pull must not hide as the create's echo. Chance
 * seldom does this, so a run ends with it if its server is one where echoes are told by their values.
 */
export async function pullPastLostCreate(world: World, device: Device): Promise<boolean> {
  const { keys, ids, sending } = world.setting
  if (keys !== 'header' || ids !== 'server' || sending === 'on sync' || world.api.lagMs > 0) return false
  world.trace.push(`a create of ${device.user.name} is lost, a colleague adds a task, and the device pulls`)
  world.network.fates.writes.unshift('drop request')
  WRITING.create(world, device, { type: 'create', collection: 'tasks', bad: undefined, project: undefined })
  await world.rest()
  world.api.seed(device.account, 'tasks', world.newItem())
  await pullAndCheck(world, device, { type: 'pull', collection: 'tasks', full: false })
  return true
}

/** The names of the rows that are off the screen although no queued delete hides them and they are nobody's echo. */
function hiddenRows(world: World, user: User, collection: Shown, rows: ServerItem[]): string[] {
  const queued = (kind: string): (string | undefined)[] =>
    user.outbox.filter((operation) => operation.kind === kind).map(({ key }) => user.names.get(key))
  const creates = queued('create')
  return (
    rows
      .filter(({ id }) => !user.rows[collection].some((row) => row.id === id))
      .filter(({ name }) => !queued('delete').includes(name))
      .filter(({ rev }) => mayBeHiddenByCascade(world, user, world.api.history[rev] as Effect) !== 'queued')
      .map(({ name }) => name)
      // Each unsettled create accounts for one row.
      .filter((name) => !creates.includes(name) || !creates.splice(creates.indexOf(name), 1))
  )
}
