import { beforeAll, describe, expect, it } from 'vitest'
import { connect, generate, LIBRARIES } from '../../packages/cli/init/command.suite.js'
import { compileErrors } from '../../packages/cli/init/compile.suite.js'
import { jsonApi } from './story/workspace.js'
import { startGitea } from './support/gitea.js'

const IN_REPOSITORY = ['--base', '/repos/{owner}/{repo}', '--only', 'issues,labels,milestones']

let gitea: Awaited<ReturnType<typeof startGitea>>
let headers: Record<string, string>

beforeAll(async () => {
  gitea = await startGitea()
  headers = { Authorization: `Bearer ${(await gitea.createToken()).value}` }
  return gitea.stop
})

const generateWith = (library: string, ...args: string[]) =>
  generate(`${gitea.url}/swagger.v1.json`, '--schema', library, ...args)

async function createRepository() {
  const repo = crypto.randomUUID()
  await jsonApi(gitea.url, headers)('POST', '/api/v1/user/repos', { name: repo, auto_init: true })
  const baseUrl = `${gitea.url}/api/v1/repos/${gitea.username}/${repo}`
  return { repo, baseUrl, api: jsonApi(baseUrl, headers) }
}

it('compiles under strict TypeScript, for the whole API and for one repository', async () => {
  const files: string[] = []
  for (const library of LIBRARIES)
    files.push((await generateWith(library)).file, (await generateWith(library, ...IN_REPOSITORY)).file)
  expect(compileErrors(files)).toEqual([])
})

describe.for(LIBRARIES)('with %s', (library) => {
  it('creates an issue with a new milestone and label, and updates, pulls and deletes it', async () => {
    const { collections } = await generateWith(library, ...IN_REPOSITORY)
    // After an issue in another repository, an issue's id differs from the number that stands in its route.
    await (await createRepository()).api('POST', '/issues', { title: 'Elsewhere' })
    const { baseUrl, api } = await createRepository()
    const { issues, milestones, labels, send } = connect(collections, baseUrl, { headers: () => headers })

    const milestone = await milestones.create({ title: 'Spring' })
    const label = await labels.create({ name: 'Leak', color: 'ff0000' })
    const { key } = await issues.create({ title: 'Pump', milestone: milestone.key, labels: [label.key] })
    await send()
    await issues.update(key, { body: 'It drips.' })
    await milestones.update(milestone.key, { title: 'Summer' })
    await send()
    expect(await api('GET', '/issues/1')).toMatchObject({
      title: 'Pump',
      body: 'It drips.',
      milestone: { title: 'Summer' },
      labels: [{ name: 'Leak' }],
    })

    await api('PATCH', '/issues/1', { title: 'Pump 2', assignees: [gitea.username] })
    await issues.pull()
    expect(await issues.get(key)).toMatchObject({
      id: 1,
      data: { title: 'Pump 2', milestone: milestone.key, labels: [label.key] },
    })

    await issues.delete(key)
    await labels.delete(label.key)
    await send()
    expect([await api('GET', '/issues?state=all'), await api('GET', '/labels')]).toEqual([[], []])
  })

  it("pulls more than a page with the whole API's module, and skips no row", async () => {
    const { collections } = await generateWith(library)
    const { repo, api } = await createRepository()
    for (let count = 0; count < 55; count++) await api('POST', '/milestones', { title: `Week ${count}` })
    await api('POST', '/issues', { title: 'Pump', assignees: [gitea.username] })
    await api('POST', '/releases', { tag_name: 'v1' })
    const device = connect(collections, `${gitea.url}/api/v1`, { headers: () => headers })

    const counts: Record<string, number> = {}
    for (const name of ['milestones', 'issues', 'releases', 'branches', 'tags']) {
      await device[name].pull({ params: { owner: gitea.username, repo } })
      counts[name] = (await device[name].find()).length
    }
    expect(counts).toEqual({ milestones: 55, issues: 1, releases: 1, branches: 1, tags: 1 })
    await device.userRepos.pull()
    expect(await device.userRepos.find({ where: { name: repo } })).toHaveLength(1)
  })
})
