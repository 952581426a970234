import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import type { Match } from '../../support/fault-proxy.js'
import type { Credentials } from './credentials.js'
import { type Screen, startDevice } from './device.js'
import { taskShapes } from './task-shapes.js'
import { proxyTo, type Workspace } from './workspace.js'

/** How the server refuses a task without a title. If it refuses nothing, the proxy does so in its place. */
interface Refusal {
  httpStatus: number
  message: string
  byProxy?: boolean
}

const eventually = <T>(read: () => Promise<T>) => expect.poll(read, { timeout: 60_000, interval: 50 })
const byTitle = <T extends { title: string }>(rows: T[]): T[] => rows.toSorted((a, b) => (a.title < b.title ? -1 : 1))

/** A day's work offline, a killed process, and a return on which everything goes wrong. */
export async function survivesTheStory(server: Workspace, refusal: Refusal): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-device-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  const proxy = await proxyTo(server)
  const screens: Screen[] = []
  const { written, stored, links } = taskShapes(server)
  const start = (token?: Credentials) =>
    startDevice({ recipe: server.recipe, directory, baseUrl: proxy.baseUrl, token }, screens)

  const ids = {
    venue: await server.addTask('Venue'),
    badges: await server.addTask('Badges'),
    cake: await server.addTask('Cake'),
  }
  let device = await start(await server.tokens?.live())
  await device.call('pull')
  const keys = Object.fromEntries((await device.call('find', 'tasks')).map(({ key, data }) => [data.title, key]))

  // Offline.
  await proxy.goOffline()
  const projectId = await device.call('create', 'projects', { title: 'Launch' })
  const tagKeys: Record<string, string> = {}
  for (const title of server.framework ? ['Urgent', 'Outdoors'] : []) {
    tagKeys[title] = await device.call('create', 'tags', { title })
  }
  for (const title of ['Invitations', 'Music', 'Photographer', 'Fireworks', '']) {
    keys[title] = await device.call('create', 'tasks', written(title, projectId, Object.values(tagKeys)))
  }
  await device.call('update', keys.Music!, { body: 'A string quartet' })
  await device.call('update', keys.Venue!, { title: 'Venue by the river' })
  await device.call('update', keys.Badges!, { title: 'Badges in colour', ...links(projectId, [tagKeys.Urgent]) })
  await device.call('delete', keys.Fireworks!)
  await device.call('delete', keys.Cake!)
  await device.call('sync')
  await device.kill()

  await server.editTask(ids.venue, { title: 'Venue in town' })
  await server.editTask(ids.badges, { body: 'Two hundred' })

  // The return. The faults wait for a live token, so that they strike requests that the server carries out.
  let isSignedIn = !server.tokens
  const struck: string[] = []
  const creating =
    (title: string): Match =>
    ({ method, body }) =>
      isSignedIn && method === 'POST' && body.includes(`"title":"${title}"`) && struck.push(title) > 0
  proxy.loseResponse(creating('Launch'))
  proxy.loseResponse(creating('Photographer'))
  const invitations = proxy.holdResponse(creating('Invitations'))
  if (refusal.byProxy) {
    const [headers, body] = [{ 'Content-Type': 'application/json' }, JSON.stringify({ message: refusal.message })]
    proxy.answer({ status: refusal.httpStatus, headers, body }, creating(''))
  }
  await proxy.goOnline()
  device = await start(await server.tokens?.dead())
  await device.call('keepPulling')
  const outbox = async () => Object.fromEntries((await device.call('outbox')).map((item) => [item.key, item]))

  if (server.tokens) {
    await eventually(() => device.call('outbox')).toContainEqual(
      expect.objectContaining({ key: projectId, status: 'waiting-auth' }),
    )
    expect(await server.projects()).toEqual([])
    isSignedIn = true
    await device.call('signIn', await server.tokens.live())
  }

  /** Where the recipe cannot look a lost create up, holdfast asks, and the user points at the row that it made. */
  async function adoptWhenAsked(key: string, title: string, list: Workspace['projects']): Promise<void> {
    await eventually(outbox).toMatchObject({ [key]: { status: 'conflict', conflict: { reason: 'outcome-unknown' } } })
    const made = (await list()).filter((row) => row.title === title)
    expect(made).toHaveLength(1)
    await device.call('resolve', (await outbox())[key]!, { adopt: made[0]!.id })
  }
  if (server.framework) await adoptWhenAsked(projectId, 'Launch', server.projects)

  // A whole pull passes while the server has this task and the device has not heard its id.
  await eventually(async () => struck).toContain('Invitations')
  await invitations.reached
  await eventually(() => device.call('pull').then(() => 'pulled')).toBe('pulled')
  invitations.release()
  if (server.framework) await adoptWhenAsked(keys.Photographer!, 'Photographer', server.tasks)

  await eventually(outbox).toEqual({
    [keys.Venue!]: expect.objectContaining({
      status: 'conflict',
      conflict: {
        reason: 'version',
        base: stored('Venue'),
        mine: stored('Venue by the river'),
        theirs: stored('Venue in town'),
      },
    }),
    [keys['']!]: expect.objectContaining({
      status: 'permanent-failure',
      error: expect.objectContaining({
        category: 'rejected',
        httpStatus: refusal.httpStatus,
        message: refusal.message,
      }),
    }),
  })

  expect(struck).toEqual(expect.arrayContaining(['Launch', 'Photographer']))
  expect(Object.values(await outbox()).filter(({ error }) => error?.category === 'auth')).toEqual([])

  const projects = await server.projects()
  expect(projects).toMatchObject([{ title: 'Launch' }])
  const tags = (await server.framework?.listTags()) ?? []
  expect(tags.map(({ title }) => title).sort()).toEqual(Object.keys(tagKeys).sort())
  const tagIds = Object.keys(tagKeys).map((title) => tags.find((tag) => tag.title === title)!.id)
  const withoutQuestion = (projectId: unknown, tags: unknown[]) => [
    stored('Badges in colour', 'Two hundred', projectId, tags.slice(0, 1)),
    stored('Invitations', '', projectId, tags),
    stored('Music', 'A string quartet', projectId, tags),
    stored('Photographer', '', projectId, tags),
  ]
  const onServer = async () => byTitle((await server.tasks()).map(({ id, ...fields }) => fields))
  expect(await onServer()).toEqual([...withoutQuestion(projects[0]!.id, tagIds), stored('Venue in town')])

  // The user decides.
  const open = await outbox()
  await device.call('resolve', open[keys.Venue!]!, 'mine')
  await device.call('retry', open[keys['']!]!, { title: 'Speeches' })
  await eventually(outbox).toEqual({})
  await device.call('pull')

  const inTheEnd = (projectId: unknown, tags: unknown[]) => [
    ...withoutQuestion(projectId, tags),
    stored('Speeches', '', projectId, tags),
    stored('Venue by the river'),
  ]
  expect(await onServer()).toEqual(inTheEnd(projects[0]!.id, tagIds))
  expect(byTitle((await device.call('find', 'tasks')).map(({ data }) => data))).toEqual(
    inTheEnd(projectId, Object.values(tagKeys)),
  )
  expect(await device.call('find', 'projects')).toMatchObject([{ key: projectId, id: projects[0]!.id }])
  expectOneRowEach(screens.map(withoutCandidates(server)), {
    ...keys,
    ...tagKeys,
    Speeches: keys['']!,
    Launch: projectId,
  })
}

/** While the user is asked about a lost create, the row that it made is meant to show beside it, to be pointed at. */
const withoutCandidates =
  ({ framework }: Workspace) =>
  ({ collection, rows }: Screen): Screen => {
    const asked = rows.filter(({ id, sync }) => framework && id === undefined && sync.status === 'conflict')
    const titles = asked.map(({ data }) => data.title)
    return { collection, rows: rows.filter(({ id, data }) => id === undefined || !titles.includes(data.title)) }
  }

/** A title's first word never changes, so a row shown twice would be that word under a second key, or a key twice. */
function expectOneRowEach(screens: Screen[], keys: Record<string, string>): void {
  const shown = screens.flatMap(({ rows }) => rows.map(({ key, data }) => `${data.title.split(' ')[0]} ${key}`))
  expect(new Set(shown)).toEqual(new Set(Object.entries(keys).map((entry) => entry.join(' '))))
  for (const { rows } of screens) expect(new Set(rows.map(({ key }) => key)).size).toBe(rows.length)
}
