import type { Device } from '../device.js'
import { isUnmade } from '../promises/1-nothing-is-lost.js'
import type { User, Write } from '../user.js'
import type { World } from '../world.js'
import { nameOfId } from './cascades.js'
import { refsIn } from './declarations.js'
import { uniqueTextOf } from './parts.js'

const KEY = /[\da-f]{8}-[\da-f]{4}-7/

const textOf = ({ token, part }: Write): string | undefined => token ?? (part && uniqueTextOf(part))

/** Checks what has left the device, whether or not the server then took it. */
export function checkRequests(world: World, device: Device, user: User): void {
  const { api, network, setting } = world
  const isRepeated = (text: string): boolean =>
    user.writes.some((write) => !write.isCancelled && textOf(write) === text)
  const cancelled = user.writes
    .flatMap(
      (write) =>
        (write.isCancelled && (!write.part || (world.mergesParts && !write.part.isRepeat)) && textOf(write)) || [],
    )
    .filter((text) => !isRepeated(text))

  for (const { method, path, body, at, rev } of network.sent.filter(({ by }) => by === user.name)) {
    const { requestKey: _, ...fields } = Object(body)
    const text = `${method} ${path} ${JSON.stringify(fields)}`
    const fail = (isSo: unknown, promise: string, what: string): void =>
      world.require(isSo, promise, () => `${user.name} sent ${text}, ${what}`)

    fail(setting.ids === 'client' || !KEY.test(text), 'Keys stay on the device', 'which holds a local key')
    for (const [to, id] of refsIn(fields)) {
      const made = api.history.find(
        ({ account, collection, row }) => account === user.account && collection === to && row.id === id,
      )
      fail(made && made.rev < rev, 'Promise 6', `before ${to}/${id} was made`)
    }
    for (const each of cancelled) fail(!text.includes(`"${each}`), 'Cancel', `although ${each} was cancelled`)

    const [, collection = '', id = ''] = path.split('/')
    const name = method === 'DELETE' && nameOfId(world, user.account, collection, id)
    if (!name) continue
    const deletes = user.writes.filter(
      (write) => write.kind === 'delete' && write.name === name && write.state !== 'refused',
    )
    fail(deletes.length > 0, 'Cancel', 'which was cancelled or never asked for')
    const isHurried = user.decided('insist').some((decision) => decision.name === name)
    // The client has only the device's clock by which to time the delay.
    const isDue = deletes.some(({ heldUntil = at }) => heldUntil <= at) || device.wasSetBack || device.wasSetForward
    fail(isDue || isHurried, 'A held delete waits', 'before its time')
  }
}

/** A nested reference arrives as the id of the label that the user chose, unless that label was never made. */
export function checkLabelsArrive(world: World, user: User): void {
  for (const write of user.writes) {
    const { field, token, labels = [] } = write
    const row = token && (field === 'cover' || field === 'lines') && world.api.arrivalOf(token)?.row
    if (!row) continue
    const links = field === 'cover' ? [row.cover] : (row.lines ?? [])
    for (const [index, label] of labels.entries()) {
      const arrived = nameOfId(world, user.account, 'labels', links[index]?.labelId ?? '')
      const describe = (): string => `${user.name}'s ${token} refers to ${arrived} on the server, and not to ${label}`
      world.require(arrived === label || isUnmade(world, user, write, label), 'Promise 1', describe)
    }
  }
}
