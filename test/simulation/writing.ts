import type { Key, Write as Receipt, Row } from 'holdfast'
import type { Shown } from './app.js'
import type { Device } from './device.js'
import { type Form, openForm, wholeForm } from './forms.js'
import type { Item } from './item.js'
import { ancestorsOnScreen } from './relations/cascades.js'
import type { Act } from './scenario.js'
import { needsDecision, type User, type Write } from './user.js'
import type { World } from './world.js'

export type Intended = Omit<Write, 'state' | 'at'>

/** Counts from the newest row, so that edits often meet a create that is still unconfirmed. */
export function pickRow(user: User, collection: Shown, pick: number | undefined): Row<Item> | undefined {
  const rows = user.rows[collection]
  return pick === undefined ? undefined : rows.at(-1 - (pick % rows.length))
}

/** Enters writes in the user's ledger. */
export function intend(world: World, { user, unstall }: Device, ...intended: Intended[]): Write[] {
  const at = world.tick()
  const writes = intended.map(
    (write): Write => ({
      ...write,
      state: 'open',
      at,
      isBlind: !!unstall,
      troubled: user.outbox.filter(
        (operation) => needsDecision(operation) && user.names.get(operation.key) === write.name,
      ),
    }),
  )
  user.writes.push(...writes)
  user.see(intended, at)
  return writes
}

export function describeWrites(writes: Intended[]): string {
  const describe = ({ name, field, token, part, project, parent, labels = [] }: Intended): string => {
    const targets = [project, parent, ...labels].filter(Boolean)
    const what = part
      ? `${name}.${part.name}=${part.value}`
      : field
        ? `${name}.${field}=${token}`
        : `a delete of ${name}`
    return targets.length > 0 ? `${what}(${targets})` : what
  }
  return writes.map(describe).join(' ')
}

export function submit(
  world: World,
  device: Device,
  call: Promise<Receipt | Receipt[]>,
  ...groups: Intended[][]
): void {
  const entered = groups.map((group) => intend(world, device, ...group))
  world.trace.push(`  writes ${describeWrites(groups.flat())}`)
  world.follow(call, entered.flat(), (receipts) => {
    for (const [index, receipt] of [receipts].flat().entries()) {
      const writes = entered[index] ?? []
      for (const write of writes) Object.assign(write, { key: receipt.key, operationId: receipt.operationId })
      device.cancellable.push({ receipt, writes })
    }
  })
}

export function creating(collection: string, item: Item, project?: string): Intended[] {
  const common = { kind: 'create', collection, name: item.name, project }
  return [
    { ...common, field: 'title', token: item.title },
    { ...common, field: 'note', token: item.note },
  ]
}

/** Picks the row to change. `address` is what the client is given, and `write` is the start of the ledger's entry. */
export function pickTarget(
  world: World,
  user: User,
  kind: string,
  { collection, pick, on }: Pick<Act<'delete'>, 'collection' | 'pick' | 'on'>,
): { address: Key | Row<Item>; form?: Form; write: Intended } | undefined {
  const forms = user.forms.filter((form) => form.collection === collection)
  const shown = pickRow(user, collection, pick)
  const form =
    on === 'form' ? forms.at(-1 - (pick % forms.length)) : shown && { collection, row: shown, openedAt: world.tick() }
  if (!form) return undefined
  const { key, data } = form.row
  const write = { kind, collection, key, name: data.name, rev: data.rev, ancestors: ancestorsOnScreen(user, key) }
  return on === 'key'
    ? { address: key, write }
    : { address: form.row, form, write: { ...write, rowSeenAt: form.openedAt } }
}

export const asTyped = (world: World, item: Item): Item => ({ ...item, title: world.typed(item.title) })

/** The ways in which a user changes rows. */
export const WRITING = {
  create(world: World, device: Device, { collection, bad, project: pick }: Act<'create'>): void {
    const project = collection === 'tasks' ? pickRow(device.user, 'projects', pick) : undefined
    const item = { ...world.newItem(bad), projectId: project?.key }
    const call = device.client.collections[collection].create(asTyped(world, item))
    submit(world, device, call, creating(collection, item, project?.data.name))
  },

  'create both'(world: World, device: Device, { bad }: Act<'create both'>): void {
    const [project, task] = [world.newItem(bad), world.newItem()]
    const call = device.client.transaction(({ projects, tasks }) => {
      tasks.create({ ...asTyped(world, task), projectId: projects.create(project).key })
    })
    submit(world, device, call, creating('projects', project), creating('tasks', task, project.name))
  },

  'open form'(world: World, { user }: Device, { collection, pick }: Act<'open form'>): void {
    const row = pickRow(user, collection, pick)
    if (row) openForm(user, collection, row, world.tick())
  },

  update(world: World, device: Device, act: Act<'update'>): void {
    const { collection, field, bad, move } = act
    const target = pickTarget(world, device.user, 'update', act)
    if (!target) return
    const project = collection === 'tasks' ? pickRow(device.user, 'projects', act.project) : undefined
    // Naming the project that the row already has changes nothing, so it does not undo a colleague's move.
    const seen = target.form?.row ?? pickRow(device.user, collection, act.pick)
    const isMove = project && project.key !== seen?.data.projectId
    const { untouched = {}, retyped = [] } = act.whole && target.form ? wholeForm(device.user, target.form) : {}
    const writes = [...new Set([field, ...retyped])].map((text) => ({
      ...target.write,
      ...{
        field: text,
        token: world.newToken(bad && text === field),
        move,
        project: isMove ? project.data.name : undefined,
      },
    }))
    const texts = Object.fromEntries(writes.map((write) => [write.field, world.typed(write.token)]))
    const change = { ...untouched, ...texts, ...move, ...(project && { projectId: project.key }) }
    submit(world, device, device.client.collections[collection].update(target.address, change), writes)
  },

  delete(world: World, device: Device, act: Act<'delete'>): void {
    const target = pickTarget(world, device.user, 'delete', act)
    if (!target) return
    const { holdMs } = act
    const call = device.client.collections[act.collection].delete(target.address, { holdMs })
    submit(world, device, call, [{ ...target.write, heldUntil: holdMs && world.clock.now() + holdMs }])
  },

  run(world: World, device: Device, act: Act<'run'>): void {
    const target = pickTarget(world, device.user, act.action, act)
    if (!target) return
    const token = world.newToken(act.bad)
    const call = device.client.collections[act.collection].run(act.action, target.address, { token })
    submit(world, device, call, [{ ...target.write, field: 'tags', token }])
  },
}
