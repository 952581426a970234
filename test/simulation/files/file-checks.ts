import type { Row } from 'holdfast'
import type { Device } from '../device.js'
import type { Item } from '../item.js'
import { mayBeGivenUp } from '../promises/1-nothing-is-lost.js'
import type { User } from '../user.js'
import type { World } from '../world.js'
import { contentOf, tokenAt } from './photos.js'

// A photo's token is traced like any other, so the checks in `promises/` cover its loss, its order and overwriting.

/** A queued photo is on the screen and in the store, and a row never names a signed upload that has not been made. */
export function checkPhotos(world: World, user: User): void {
  const { api, setting } = world
  if (!setting.files) return
  for (const { error } of user.outbox)
    world.require(
      !error?.message.includes('on this device'),
      'No file is missing',
      () => `${user.name}: ${error?.message}`,
    )

  for (const { key, data, files } of user.rows.tasks) {
    const last = user.writes.findLast(
      (write) => write.field === 'photo' && write.name === data.name && !write.isCancelled,
    )
    const carrier = last?.state === 'done' && user.carrierOf(last)
    if (!carrier || carrier.key !== key || !last.token || mayBeGivenUp(world, user, last)) continue
    // Settling a row may have moved the photo into its first operation.
    const holders = user.isSettled(last) ? user.outbox.filter((operation) => operation.key === key) : [carrier]
    const isRolledBack =
      setting.whenRejected === 'rollback' && holders.some(({ status }) => status === 'permanent-failure')
    const isShown = files?.photo?.name === last.token && files.photo.onDevice
    const describe = (): string => `${user.name} sees ${JSON.stringify(files)} on ${data.name}, and not ${last.token}`
    world.require(isShown || isRolledBack || api.arrivalOf(last.token), 'Promise 3', describe)
  }

  for (const { token = '' } of user.writes.filter(({ field }) => field === 'photo')) {
    const isEarly = setting.files === 'presigned' && token && api.arrivalOf(token) && !api.storage.uploaded.has(token)
    world.require(!isEarly, 'Promise 6', () => `the server's row names ${token}, which has not been uploaded`)
  }
}

/** Whatever becomes of a download, `readFile` gives the whole of a photo that this row has had, or rejects. */
export async function checkRead(world: World, { client, user }: Device, { key, data }: Row<Item>): Promise<void> {
  const text = await (await client.collections.tasks.readFile(key, 'photo'))?.text()
  const tokens = [
    ...world.api.effectsOn(data.name).map(({ row }) => tokenAt(row.photo)),
    ...user.writes.filter(({ name }) => name === data.name).map(({ token }) => token),
  ]
  const isKnown = text === undefined || tokens.some((token) => token && contentOf(token) === text)
  world.require(isKnown, 'Files arrive whole', () => `${user.name} read ${JSON.stringify(text)} for ${data.name}`)
}

/** Once all is synced, each task's photo equals the server's, and the store holds no other file. */
export async function requireSamePhotos(world: World, device: Device): Promise<void> {
  const { client, user } = device
  const fail = (isSo: unknown, promise: string, what: string): void =>
    world.require(isSo, promise, () => `${user.name} ${what}`)
  const [stored, shown] = [
    await device.countFiles(),
    user.rows.tasks.filter(({ files }) => files?.photo?.onDevice).length,
  ]
  fail(
    stored === shown || (stored > shown && device.maySweepHaveFailed),
    'No file is left over',
    `has ${stored} files for ${shown}`,
  )

  for (const { key, id = '', data } of user.rows.tasks) {
    const token = tokenAt(world.api.servers[user.account].collection('tasks').get(id)?.photo)
    const text = await (await client.collections.tasks.readFile(key, 'photo'))?.text()
    const what = `reads ${JSON.stringify(text)} for ${data.name}, whose photo is ${token}`
    fail(text === (token && contentOf(token)), 'Devices equal the server', what)
  }
}
