import type { Device } from '../device.js'
import type { Act } from '../scenario.js'
import type { World } from '../world.js'
import { asTyped, creating, type Intended, pickRow, pickTarget, submit } from '../writing.js'
import { checkRead } from './file-checks.js'
import { photoOf, urlOf } from './photos.js'

/** What users and colleagues do with the photos of tasks. */
export const ATTACHING = {
  'create with photo'(world: World, device: Device, { bad, project: pick }: Act<'create with photo'>): void {
    const project = pickRow(device.user, 'projects', pick)
    const [item, token] = [{ ...world.newItem(), projectId: project?.key }, world.newToken(bad)]
    const call = device.client.collections.tasks.create(asTyped(world, item), { files: { photo: photoOf(token) } })
    const photo: Intended = { kind: 'create', collection: 'tasks', name: item.name, field: 'photo', token }
    submit(world, device, call, [...creating('tasks', item, project?.data.name), photo])
  },

  attach(world: World, device: Device, { pick, on, bad, removes, withNote }: Act<'attach'>): void {
    const target = pickTarget(world, device.user, 'update', { collection: 'tasks', pick, on })
    if (!target) return
    const [token, note] = [removes ? undefined : world.newToken(bad), withNote ? world.newToken() : undefined]
    const writes: Intended[] = [{ ...target.write, field: 'photo', token }]
    if (note) writes.push({ ...target.write, field: 'note', token: note })
    const files = { photo: token ? photoOf(token) : null }
    const call = device.client.collections.tasks.update(target.address, note ? { note } : {}, { files })
    submit(world, device, call, writes)
  },

  'read photo'(world: World, device: Device, { pick }: Act<'read photo'>): void {
    const row = pickRow(device.user, 'tasks', pick)
    if (row) world.follow(checkRead(world, device, row))
  },

  'colleague attaches'(world: World, { account }: Device, { pick }: Act<'colleague attaches'>): void {
    world.api.meddle(account, 'tasks', pick, { photo: urlOf(world.newToken()) })
  },
}
