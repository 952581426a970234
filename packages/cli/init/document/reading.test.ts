import type { IncomingHttpHeaders } from 'node:http'
import { basename } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, it } from 'vitest'
import { stringify } from 'yaml'
import { generate, init, newPath, save, serve } from '../command.suite.js'
import { id, object, openApi, ref, resource, string, task, tasksDocument } from '../documents.suite.js'

const [json, yaml] = [JSON.stringify(tasksDocument), stringify(tasksDocument)]
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n')

it.for(
  Object.entries({
    'YAML with aliases': yaml,
    'YAML with a merge key': `${yaml.replace('openapi: 3.0.3', '')}\n<<: { openapi: 3.0 }`,
    'YAML with CRLF and a byte-order mark': `\uFEFF${yaml.replaceAll('\n', '\r\n')}`,
    'YAML with CR alone': yaml.replaceAll('\n', '\r'),
    'JSON with a byte-order mark': `\uFEFF${json}`,
    'UTF-16, as PowerShell writes it': Buffer.from(`\uFEFF${yaml}`, 'utf16le'),
    'big-endian UTF-16': Buffer.from(`\uFEFF${json}`, 'utf16le').swap16(),
  }),
)('gives the same module for %s as for plain JSON', async ([, content]) => {
  expect((await init(save(content, 'txt'))).stdout).toBe((await generate(tasksDocument)).code)
})

it.for<[string, unknown, string]>([
  ['an empty file', '', 'invalid-input: .* is not OpenAPI 3 or Swagger 2'],
  ['another version', { openapi: '4.0.0' }, 'invalid-input: .* is not OpenAPI 3 or Swagger 2'],
  ['a web page', '<!doctype html><title>Swagger UI</title>', 'invalid-input: .* is a web page'],
  ['JSON that is cut off', json.slice(0, -20), 'invalid-input: .* is not valid JSON or YAML: .* line 1'],
  ['an alias without an anchor', 'openapi: *version', 'invalid-input: .* is not valid JSON or YAML'],
  ['Latin-1', Buffer.from('openapi: 3.0.0\ninfo: café\n', 'latin1'), 'invalid-input: .* is not text in UTF-8'],
  ['a document without lists', openApi({ '/health': { get: {} } }), 'invalid-input: The document has no collections'],
  ['a large file', Buffer.alloc(20 * 2 ** 20 + 1, ' '), 'limit-exceeded: .* larger than 20 MiB'],
  ['deep JSON', `{"openapi":"3.0.0","x":${'['.repeat(5000)}${']'.repeat(5000)}}`, 'limit-exceeded: .* 100 levels'],
  ['deep YAML', `x: ${'['.repeat(5000)}${']'.repeat(5000)}`, 'limit-exceeded: .* 100 levels'],
  [
    'aliases of aliases',
    `a0: &a0 x\n${lines(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`,
    'limit-exceeded: .* expand',
  ],
  [
    'merges of merges',
    `a0: &a0 {x: 1}\n${lines(40, (n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`)}`,
    'limit-exceeded: .* expand',
  ],
  [
    'a very wide object',
    openApi(resource('/tasks', object({ ...Array(2001).fill(string) }))),
    'limit-exceeded: .* 2000 fields',
  ],
  [
    'too many routes',
    openApi(Object.fromEntries(Array.from({ length: 5001 }, (_, n) => [`/r${n}`, {}]))),
    'limit-exceeded: .* 5000 routes',
  ],
  ['too many aliases', `a: &a x\nb: [${'*a,'.repeat(10_001)}]`, 'limit-exceeded: .* 10000 aliases'],
  ['an alias inside its anchor', 'a: &a [*a]', 'limit-exceeded: .* expand'],
  [
    'choices that multiply',
    openApi(resource('/tasks', { ...task, allOf: Array(30).fill({ oneOf: [task, task] }) })),
    'limit-exceeded: .* schemas',
  ],
])('refuses %s, and names the cause', async ([, content, message]) => {
  expect(await init(save(content))).toEqual({ exitCode: 1, stdout: '', stderr: expect.stringMatching(message) })
})

it('says when a file is missing', async () => {
  expect((await init(newPath('yaml'))).stderr).toMatch(/file-unavailable: Could not read .* \(ENOENT\)/)
})

it("sends a header only to the document's origin, and prints no secret", async () => {
  const keys: Record<string, IncomingHttpHeaders[string]> = {}
  const other = await serve((request, response) => {
    keys[`other ${request.url}`] = request.headers['x-api-key']
    response.end(JSON.stringify(request.url === '/moved' ? openApi(resource('/tasks', { $ref: 'task.json' })) : task))
  })
  const own = await serve((request, response) => {
    keys[`own ${request.url}`] = request.headers['x-api-key']
    response.writeHead(302, { Location: request.url === '/next' ? `${other}/moved` : '/next' }).end()
  })

  const { code, stderr } = await generate(`${own}/schema?key=secret`, '--header', 'X-Api-Key: secret', '--follow-refs')
  expect(keys).toStrictEqual({
    'own /schema?key=secret': 'secret',
    'own /next': 'secret',
    'other /moved': undefined,
    'other /task.json': undefined,
  })
  expect(code).toContain(`npx holdfast probe ${own}/tasks`)
  expect(code + stderr).not.toContain('secret')
})

it('prints no secret when a request or an argument is refused', async () => {
  const origin = await serve((request, response) => {
    if (request.url?.startsWith('/cut')) request.socket.destroy()
    else response.writeHead(request.url?.startsWith('/loop') ? 302 : 401, { Location: request.url }).end('secret')
  })
  const cases = [
    [[`${origin}/?key=secret`, '--header', 'Authorization: secret'], 'request-failed: .* status 401. Give credentials'],
    [[`${origin}/cut?key=secret`], 'request-failed: Could not read'],
    [[`${origin}/loop?key=secret`], 'request-failed: .* redirects more than 5 times'],
    [[origin.replace('//', '//user:secret@')], 'invalid-arguments: Give credentials with --header'],
    [[origin, '--header', 'Authorization: secret\nmore'], 'invalid-arguments: A header must'],
    [[origin, '--header', 'Bearer secret'], 'invalid-arguments: A header must'],
  ] as const
  for (const [args, message] of cases) {
    const { stderr } = await init(...args)
    expect(stderr).toMatch(new RegExp(message))
    expect(stderr).not.toContain('secret')
  }
})

it('reads another file or URL only with --follow-refs', async () => {
  let requests = 0
  const origin = await serve((_, response) => response.end(JSON.stringify({ enum: [`request ${++requests}`] })))
  const part = save({ 'a/b c': { $ref: '#/Colour' }, Colour: { enum: ['red'] } })
  const document = openApi(
    resource(
      '/tasks',
      object({ id, colour: { $ref: `${basename(part)}#/a~1b%20c` }, size: { $ref: `${origin}/size.json` } }),
    ),
  )

  const unasked = await generate(document)
  expect(requests).toBe(0)
  expect(unasked.code).toContain('colour: Schema.optional(Schema.Unknown)')
  expect(unasked.stderr).toContain(`Warning: ${origin}/size.json was not read`)

  const { code } = await generate(document, '--follow-refs')
  expect(code).toContain("Schema.Literal('red')")
  expect(code).toContain("const Size = Schema.Literal('request 1')")
})

it('never reads a local file for a document from the web', async () => {
  const local = { $ref: pathToFileURL(save({ enum: ['private'] })).href }
  const origin = await serve((_, response) =>
    response.end(JSON.stringify(openApi(resource('/tasks', object({ id, local }))))),
  )
  const { code, stderr } = await generate(origin, '--follow-refs')
  expect(code).not.toContain('private')
  expect(stderr).toContain('leads to nothing that can be read')
})

it('warns of a broken $ref, and still writes the rest', async () => {
  const row = object({ id, title: string, owner: ref('Missing'), inherited: ref('constructor') })
  const { code, stderr } = await generate(openApi(resource('/tasks', row)))
  expect(stderr).toContain('Warning: The $ref "#/components/schemas/Missing" leads to nothing')
  expect(stderr).toContain('Warning: The $ref "#/components/schemas/constructor" leads to nothing')
  expect(code).toContain('owner: Schema.optional(Schema.Unknown)')
})
