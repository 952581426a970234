import { execFile } from 'node:child_process'
import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, it } from 'vitest'
import { generate, init, newPath, root, save } from './command.suite.js'
import {
  array,
  id,
  integer,
  object,
  openApi,
  resource,
  returns,
  string,
  task,
  tasksDocument,
} from './documents.suite.js'

const shop = openApi({
  ...resource('/projects', task),
  ...resource('/tasks', object({ id, projectId: integer })),
  ...resource('/projects/{id}/time-entries', task, { itemPath: '/projects/{id}/time-entries/{entryId}' }),
  '/admin/tasks': { get: returns(array(task)) },
  '/health': { get: returns(object({ status: string })) },
  '/totals': { get: returns(array(object({ sum: integer }))) },
})

it('as a program, prints the module on standard output and its progress on standard error', async () => {
  const args = ['--import', 'tsx', join(root, 'packages/cli/bin.ts'), 'init', save(tasksDocument)]
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: root })
  expect(stdout).toBe((await generate(tasksDocument)).code)
  expect(stderr).toMatch(/^Reading .*\nFound 1 collection in 2 routes\.\nWrote 1 collection/)
})

it('explains in --help each option that the manual has', async () => {
  const { exitCode, stdout } = await init('--help')
  const options = (text: string) => [...new Set(text.match(/(?<= |`)--[a-z-]+/g))].sort()
  expect(exitCode).toBe(0)
  expect(options(stdout)).toEqual(options(readFileSync(join(root, 'docs/init.md'), 'utf8')))
})

it.for([
  [[], 'Name one OpenAPI document'],
  [['a.json', 'b.json'], 'Name one OpenAPI document'],
  [['a.json', '--schema', 'yup'], '--schema must be'],
  [['a.json', '--out', 'a.json'], '--out must name a TypeScript file'],
  [['a.json', '--only', ','], '--only needs'],
  [['a.json', '--header', 'A: b'], '--header is for'],
  [['a.json', '--fast'], '--fast'],
  [['http://'], 'URL is not valid'],
] as const)('refuses the arguments %j', async ([args, message]) => {
  const { exitCode, stderr } = await init(...args)
  expect(exitCode).toBe(2)
  expect(stderr).toContain('holdfast: invalid-arguments: ')
  expect(stderr).toContain(message)
})

it.for(['localhost:8000/x?token=s3cr3t', 'ada:s3cr3t@localhost/x', 'htp://localhost/x#key=s3cr3t'])(
  'does not print the secret in %s, which it takes for a path',
  async (source) => {
    const { exitCode, stderr } = await init(source)
    expect(stderr).toMatch(/file-unavailable: .* starts with http:/)
    expect([exitCode, stderr.includes('s3cr3t')]).toEqual([1, false])
  },
)

it('makes the folder of --out, and replaces a file only with --force', async () => {
  const out = join(newPath('folder'), 'src/collections.ts')
  expect((await init(save(tasksDocument), '--out', out)).exitCode).toBe(0)
  const first = readFileSync(out, 'utf8')

  expect(await init(save(shop), '--out', out)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('file-exists'),
  })
  expect((await init(save('{'), '--out', out, '--force')).exitCode).toBe(1)
  expect(readFileSync(out, 'utf8')).toBe(first)

  await init(save(shop), '--out', out, '--force')
  expect(readFileSync(out, 'utf8')).toContain('timeEntries')
})

it('does not write through a dangling link, and says when --out cannot be written', async () => {
  const [link, target] = [newPath('ts'), newPath('ts')]
  symlinkSync(target, link)
  expect((await init(save(shop), '--out', link)).stderr).toContain('file-exists')
  expect(existsSync(target)).toBe(false)
  expect((await init(save(shop), '--out', join(save(shop), 'a.ts'))).stderr).toContain('file-unavailable')
})

it('lists the collections, named after their routes, and says what it has left out', async () => {
  const out = newPath('ts')
  const { stdout, stderr } = await init(save(shop), '--list', '--out', out)
  expect(stdout.split('\n')).toEqual([
    'adminTasks   list                            /admin/tasks',
    'projects     list read create update delete  /projects',
    'tasks        list read create update delete  /tasks',
    'timeEntries  list read create update delete  /projects/{id}/time-entries',
    '',
  ])
  expect(stderr).toContain('Left out /totals')
  expect(existsSync(out)).toBe(false)
})

it('gives a short name to none of several routes that have an equal claim to it', async () => {
  const paths = ['/v1/orgs/{org}/labels', '/v1/repos/{repo}/labels', '/v1/users', '/v1/admin/users']
  const { collections } = await generate(openApi(Object.assign({}, ...paths.map((path) => resource(path, task)))))
  expect(Object.keys(collections)).toEqual(['adminUsers', 'orgsLabels', 'reposLabels', 'users'])
})

it('picks collections by name or route, and has no reference to one that was not picked', async () => {
  const { collections } = await generate(shop, '--only', 'Tasks, /admin/tasks/', '--only', 'time-entries')
  expect(Object.keys(collections)).toEqual(['adminTasks', 'tasks', 'timeEntries'])
  expect(collections.tasks.refs).toBeUndefined()
  expect((await init(save(shop), '--only', 'notes')).stderr).toContain('invalid-arguments: --only names "notes"')
})

it('moves the start of the routes into the base URL with --base', async () => {
  const document = {
    ...shop,
    servers: [{ url: 'https://user:secret@{region}.example.test/v1/', variables: { region: { default: 'eu' } } }],
  }
  const { collections, code } = await generate(document, '--base', '/projects/{project}')
  expect(Object.keys(collections)).toEqual(['timeEntries'])
  expect(collections.timeEntries.remote.request({ kind: 'get', id: 7 }).path).toBe('/time-entries/7')
  expect(code).toContain("baseUrl: 'https://eu.example.test/v1/projects/{project}'")
  expect((await init(save(shop), '--base', '/nowhere')).stderr).toContain('invalid-arguments: No route')
})

it('sets no keys, versions or client ids, whatever the document says, and names probe instead', async () => {
  const parameters = ['Idempotency-Key', 'If-Match'].map((name) => ({ name, in: 'header', required: true }))
  const row = object({ id: { type: 'string', format: 'uuid' }, version: integer }, 'id')
  const document = {
    ...openApi(resource('/tasks', row, { create: { parameters } })),
    servers: [{ url: 'https://example.test/api' }],
  }
  const { collections, code } = await generate(document)
  expect(collections.tasks.remote).toMatchObject({ ids: 'server', idempotency: undefined, versions: undefined })
  expect(code).toContain('mentions an idempotency key and an ETag and a field "version"')
  expect(code).toContain('npx holdfast probe https://example.test/api/tasks\n')
})
