import type { ServerId } from 'holdfast'
import type { Device } from '../device.js'
import type { Item } from '../item.js'
import type { Act } from '../scenario.js'
import type { World } from '../world.js'
import { asTyped, creating, type Intended, pickRow, pickTarget, submit, WRITING } from '../writing.js'
import { cancelAny } from './cancelling.js'
import { type Merged, type MergedField, type PartEdit, PRESENT, withPart } from './parts.js'

type PartChoice = Pick<Act<'edit part'>, 'field' | 'member' | 'removes'>

/** Chooses a change that makes a difference to the row. A label is added if the row lacks it, and otherwise removed. */
function choosePart(
  world: World,
  row: Merged,
  { field, member: pick, removes }: PartChoice,
  label: { name: string; target: ServerId } | undefined,
): PartEdit | undefined {
  if (field === 'labelIds') {
    const value = label && row.labelIds?.includes(label.target) ? undefined : PRESENT
    return label && { name: `labelIds/${label.name}`, member: label.target, value }
  }
  const members = field === 'prefs' ? Object.keys(row.prefs ?? {}) : (row.watchers ?? [])
  const removed = removes ? members.at(-1 - (pick % members.length)) : undefined
  const member = removed ?? (field === 'prefs' ? `key${pick}` : world.newMember())
  const value = removed ? undefined : field === 'prefs' ? world.newMember() : PRESENT
  return { name: `${field}/${member}`, member, value }
}

function editPart(world: World, device: Device, act: Omit<Act<'edit part'>, 'type'>): void {
  const { user, client } = device
  const { field } = act
  const target = pickTarget(world, user, 'update', { ...act, collection: 'tasks' })
  const shown = target?.form?.row ?? pickRow(user, 'tasks', act.pick)
  // Behind a stalled disk the screen is old, so a whole value that is built on it and written by key is wrong.
  if (!target || !shown || (device.unstall && !target.form)) return

  // A form holds what this device has changed in the field since the form was opened.
  const openedAt = target.form?.openedAt ?? world.tick()
  const since = user.writes.filter(
    (write) => write.key === shown.key && write.field === field && (write.endedAt ?? Infinity) > openedAt,
  )
  const before = since
    .filter(({ state }) => state !== 'refused')
    .reduce((row, { part }) => withPart(row, field, part as PartEdit), shown.data)
  const label = pickRow(user, 'labels', act.member)
  const part = choosePart(world, before, act, label && { name: label.data.name, target: label.key })
  if (!part) return

  const repeats = since
    .map((write) => ({ ...(write.part as PartEdit), isRepeat: true }))
    .filter(({ name }, index, all) => name !== part.name && all.findIndex((each) => each.name === name) === index)
    .map((repeat) => ({ ...repeat, value: valueIn(before, field, repeat.member) }))
  const labels = field === 'labelIds' && label ? [label.data.name] : undefined
  const writes = [...repeats, part].map((each): Intended => ({ ...target.write, field, part: each, labels }))
  const change = { [field]: withPart(before, field, part)[field] }
  submit(world, device, client.collections.tasks.update(target.address, change), writes)
}

function valueIn(row: Merged, field: MergedField, member: ServerId): string | undefined {
  if (field === 'prefs') return row.prefs?.[member]
  return (row[field] as ServerId[] | undefined)?.includes(member) ? PRESENT : undefined
}

/** Puts a label whose create has been lost into a task's arrays. Chance seldom does this, so a run with relations ends with it. */
export async function linkUnsentLabel(world: World, device: Device): Promise<boolean> {
  if (!world.setting.relations) return false
  world.trace.push(`the create of a label is lost, and ${device.user.name} adds the label to a task`)
  world.network.fates.writes.unshift('drop request')
  WRITING.create(world, device, { type: 'create', collection: 'labels', bad: undefined, project: undefined })
  await world.rest()
  editPart(world, device, { pick: 0, on: 'key', field: 'labelIds', member: 0, removes: false })
  await world.rest()
  LINKING.link(world, device, { type: 'link', pick: 0, on: 'key', field: 'lines', label: 0 })
  await world.rest()
  return true
}

/** The ways in which users and colleagues change references and merged fields. */
export const LINKING = {
  'edit part': editPart,

  'create linked'(world: World, device: Device, act: Act<'create linked'>): void {
    const { user, client } = device
    const [project, parent] = [pickRow(user, 'projects', act.project), pickRow(user, 'tasks', act.parent)]
    const label = pickRow(user, 'labels', act.label)
    const [cover, line] = [world.newToken(), world.newToken()].map((text) => ({ text, labelId: label?.key }))
    const links = { projectId: project?.key, parentId: parent?.key, labelIds: label ? [label.key] : [] }
    const item = { ...world.newItem(act.bad), ...links, cover, lines: [line] } as Item
    const texts = creating('tasks', item, project?.data.name)
    const common = { ...(texts[0] as Intended), labels: label && [label.data.name] }
    const part = label && { name: `labelIds/${label.data.name}`, member: label.key, value: PRESENT }
    const writes: Intended[] = [
      ...texts,
      { ...common, field: 'cover', token: cover?.text },
      { ...common, field: 'lines', token: line?.text },
      ...(part ? [{ ...common, field: 'labelIds' as const, token: undefined, part }] : []),
    ]
    const above = { parent: parent?.data.name, ancestors: [project, parent].flatMap((row) => row?.data.name ?? []) }
    submit(
      world,
      device,
      client.collections.tasks.create(asTyped(world, item)),
      writes.map((write) => ({ ...write, ...above })),
    )
  },

  /** Sets a nested object, or an array of objects, that refers to labels. */
  link(world: World, device: Device, act: Act<'link'>): void {
    const target = pickTarget(world, device.user, 'update', { ...act, collection: 'tasks' })
    const picks = act.field === 'cover' ? [act.label] : [act.label, act.label + 1]
    const labels = picks.flatMap((pick) => pickRow(device.user, 'labels', pick) ?? [])
    if (!target || labels.length === 0) return
    const token = world.newToken()
    const links = labels.map(({ key }, index) => ({ text: index === 0 ? token : '', labelId: key }))
    const call = device.client.collections.tasks.update(
      target.address,
      act.field === 'cover' ? { cover: links[0] } : { lines: links },
    )
    submit(world, device, call, [
      { ...target.write, field: act.field, token, labels: labels.map(({ data }) => data.name) },
    ])
  },

  /** Moves a task to another project, and deletes the one that it was in. Chance seldom does this. */
  async 'move and delete'(world: World, device: Device, { pick, project }: Act<'move and delete'>): Promise<void> {
    const { user } = device
    const movable = user.rows.tasks.filter(({ data }) => data.projectId)
    const task = movable[pick % movable.length]
    if (!task) return
    const update = { type: 'update', collection: 'tasks', on: 'key', field: 'note', project } as const
    const unused = { bad: undefined, move: undefined, whole: undefined }
    WRITING.update(world, device, { ...update, ...unused, pick: user.rows.tasks.toReversed().indexOf(task) })
    await world.rest()
    const old = user.rows.projects.toReversed().findIndex(({ key }) => key === task.data.projectId)
    if (old >= 0)
      WRITING.delete(world, device, { type: 'delete', collection: 'projects', pick: old, on: 'key', holdMs: undefined })
  },

  /** Makes two edits that may be folded, and cancels one. The network is down meanwhile, so that neither is sent. */
  async 'edit twice and cancel'(world: World, device: Device, act: Act<'edit twice and cancel'>): Promise<void> {
    const { isOnline, clock } = device
    const { seemsOffline } = clock
    device.isOnline = false
    clock.seemsOffline = true
    for (const member of [act.member, act.member + Number(act.removes)]) {
      editPart(world, device, { ...act, on: 'key', member })
      await world.rest()
    }
    await cancelAny(world, device, { type: 'cancel', pick: act.cancelled })
    device.isOnline = isOnline
    clock.seemsOffline = seemsOffline
    if (isOnline) clock.hint()
  },

  'colleague edits part'(world: World, { account }: Device, act: Act<'colleague edits part'>): void {
    const { api } = world
    const [task, label] = [api.pick(account, 'tasks', act.pick), api.pick(account, 'labels', act.member)]
    const part = task && choosePart(world, task, act, label && { name: label.name, target: label.id })
    if (!part) return
    world.trace.push(`  a colleague writes ${task.name}.${part.name}=${part.value}`)
    api.meddle(account, 'tasks', act.pick, { [act.field]: withPart(task, act.field, part)[act.field] })
  },

  'colleague moves'({ api }: World, { account }: Device, { pick, project }: Act<'colleague moves'>): void {
    const projectId = api.pick(account, 'projects', project)?.id
    if (projectId !== undefined) api.meddle(account, 'tasks', pick, { projectId })
  },
}
