import type { Write as Receipt, Row } from 'holdfast'
import type { Item, Shown } from './app.js'
import type { Device } from './device.js'
import type { Act } from './scenario.js'
import type { User, Write } from './user.js'
import type { World } from './world.js'

type Intended = Omit<Write, 'state' | 'at'>

/** Counts from the newest row, so that edits often meet a create that is still unconfirmed. */
function pickRow(user: User, collection: Shown, pick: number | undefined): Row<Item> | undefined {
  const rows = user.rows[collection]
  return pick === undefined ? undefined : rows.at(-1 - (pick % rows.length))
}

/** Enters writes in the user's ledger. */
export function intend(world: World, { user, unstall }: Device, ...intended: Intended[]): Write[] {
  const at = world.tick()
  const writes = intended.map((write): Write => ({ ...write, state: 'open', at, isBlind: !!unstall }))
  user.writes.push(...writes)
  user.see(intended, at)
  return writes
}

function submit(world: World, device: Device, call: Promise<Receipt | Receipt[]>, ...groups: Intended[][]): void {
  const entered = groups.map((group) => intend(world, device, ...group))
  world.trace.push(
    `  writes ${groups
      .flat()
      .map(({ name, field, token }) => (token ? `${name}.${field}=${token}` : `a delete of ${name}`))
      .join(' ')}`,
  )
  world.follow(call, entered.flat(), (receipts) => {
    for (const [index, { key, operationId }] of [receipts].flat().entries())
      for (const write of entered[index] ?? []) Object.assign(write, { key, operationId })
  })
}

function creating(collection: string, item: Item, project?: string): Intended[] {
  const common = { kind: 'create', collection, name: item.name, project }
  return [
    { ...common, field: 'title', token: item.title },
    { ...common, field: 'note', token: item.note },
  ]
}

const changing = (kind: string, collection: string, { key, data: { name, rev } }: Row<Item>): Intended => ({
  ...{ kind, collection, key, name, rev },
})

/** The ways in which a user changes rows. */
export const WRITING = {
  create(world: World, device: Device, { collection, bad, project: pick }: Act<'create'>): void {
    const project = collection === 'tasks' ? pickRow(device.user, 'projects', pick) : undefined
    const item = { ...world.newItem(bad), projectId: project?.key }
    const call = device.client.collections[collection].create(item)
    submit(world, device, call, creating(collection, item, project?.data.name))
  },

  'create both'(world: World, device: Device, { bad }: Act<'create both'>): void {
    const [project, task] = [world.newItem(bad), world.newItem()]
    const call = device.client.transaction(({ projects, tasks }) => {
      tasks.create({ ...task, projectId: projects.create(project).key })
    })
    submit(world, device, call, creating('projects', project), creating('tasks', task, project.name))
  },

  update(world: World, device: Device, { collection, pick, field, bad, ...act }: Act<'update'>): void {
    const row = pickRow(device.user, collection, pick)
    if (!row) return
    const project = collection === 'tasks' ? pickRow(device.user, 'projects', act.project) : undefined
    const token = world.newToken(bad)
    const change = { [field]: token, ...(project && { projectId: project.key }) }
    const call = device.client.collections[collection].update(row.key, change)
    submit(world, device, call, [{ ...changing('update', collection, row), field, token, project: project?.data.name }])
  },

  delete(world: World, device: Device, { collection, pick }: Act<'delete'>): void {
    const row = pickRow(device.user, collection, pick)
    if (!row) return
    submit(world, device, device.client.collections[collection].delete(row.key), [changing('delete', collection, row)])
  },

  run(world: World, device: Device, { collection, pick, action, bad }: Act<'run'>): void {
    const row = pickRow(device.user, collection, pick)
    if (!row) return
    const token = world.newToken(bad)
    const call = device.client.collections[collection].run(action, row.key, { token })
    submit(world, device, call, [{ ...changing(action, collection, row), field: 'tags', token }])
  },
}
