import { beforeAll, describe, expect, it } from 'vitest'
import { connect, generate, LIBRARIES } from '../command.suite.js'
import { compileErrors } from '../compile.suite.js'
import {
  array,
  id,
  integer,
  json,
  object,
  openApi,
  query,
  ref,
  resource,
  returns,
  string,
  task,
} from '../documents.suite.js'

const schemas = {
  Named: object({ name: string }, 'name'),
  Tree: object(
    { label: string, children: array(ref('Tree')), owner: { allOf: [ref('Owner')], nullable: true } },
    'label',
  ),
  Owner: { ...object({ trees: { type: 'object', additionalProperties: ref('Tree') } }), additionalProperties: true },
  Json: { oneOf: [string, integer, array(ref('Json'))] },
  Pet: { ...object({ name: string }, 'name'), oneOf: [ref('Cat'), ref('Dog')] },
  Cat: { allOf: [ref('Pet'), object({ lives: integer, home: object({ basket: string }) })] },
  Dog: { allOf: [ref('Pet'), object({ tricks: array(string), home: object({ kennel: string }) })] },
  Loop: { oneOf: [ref('Loop'), string] },
  Echo: ref('Echo'),
}

/** Each field has its schema, the values that it must keep as they are, and the values that it must refuse. */
const FIELDS: Record<string, [schema: object, kept: unknown[], refused: unknown[]]> = {
  text: [{ type: 'string', maxLength: 2 }, ['', 'longer than stated'], [1, null]],
  count: [integer, [0, -3], [1.5, '1']],
  big: [{ type: 'integer', format: 'int64' }, [2 ** 60], ['1']],
  nullable: [{ type: 'boolean', nullable: true }, [null, false], [0]],
  typeList: [{ type: ['string', 'number', 'null'] }, ['a', 1.5, null], [true]],
  orNull: [{ anyOf: [ref('Named'), { type: 'null' }] }, [null, { name: 'a' }], [{}]],
  time: [{ type: 'string', format: 'date-time' }, ['2030-01-01T12:00:00.123456+02:00', '2030-01-01T12:00:00'], [0]],
  state: [{ type: 'string', enum: ['open', 404, null] }, ['open', '404', null], ['shut', 404]],
  level: [{ enum: [1, -2.5, true] }, [1, -2.5, true], [2]],
  constant: [{ const: 'one' }, ['one'], ['two']],
  matrix: [array(array(integer)), [[[1], []]], [[1]]],
  tuple: [{ type: 'array', prefixItems: [string, integer] }, [['a', 1]], ['a']],
  totals: [{ additionalProperties: integer }, [{ a: 1 }], [{ a: 'b' }]],
  anything: [{}, [null, [{ a: 1 }]], []],
  nested: [object({ id, city: string }, 'id', 'city'), [{ city: 'a' }, { id: 1, city: 'a' }], [{ id: 1 }]],
  inherited: [
    { allOf: [ref('Named'), object({ age: integer }), { required: ['age'] }] },
    [{ name: 'a', age: 1 }],
    [{ age: 1 }, { name: 'a' }],
  ],
  tree: [
    ref('Tree'),
    [{ label: 'a', children: [{ label: 'b', owner: { trees: { c: { label: 'c' } }, more: 1 } }] }],
    [{ label: 'a', children: [{}] }],
  ],
  json: [ref('Json'), [['a', [1, []]]], [[[true]]]],
  pet: [
    ref('Pet'),
    [
      { name: 'a', lives: 9 },
      { name: 'b', tricks: ['sit'], home: { kennel: 'c' } },
    ],
    [{ lives: 9 }],
  ],
  either: [{ oneOf: [array(object({ a: string })), array(object({ b: string }))] }, [[{ b: 'b' }]], [{}]],
  tagged: [
    { oneOf: [object({ is: { const: 'a' }, a: string }, 'is'), object({ is: { const: 'b' }, b: integer }, 'is')] },
    [{ is: 'b', b: 1 }],
    [{ is: 'b', b: 'b' }],
  ],
  anyOrText: [{ anyOf: [true, string] }, [1, 'a'], []],
  loop: [ref('Loop'), ['a'], []],
  echo: [ref('Echo'), ['a'], []],
}

const ATTACK = 'globalThis.wasRun = true'
const TEXTS = [
  `*/ ${ATTACK} /*`,
  `\`; ${ATTACK}; \``,
  `\${${ATTACK}}`,
  `'); ${ATTACK}; ('`,
  `\\'); ${ATTACK} //`,
  `a\u2028${ATTACK}\u2029`,
  `a\r${ATTACK}\n`,
  '@ts-expect-error',
  '\u202E\u001B[2J\uD800',
  '$& $1',
  'class',
  'Schema',
  '1st',
  '名前',
  '',
]
const byText = (make: (text: string) => unknown) => Object.fromEntries(TEXTS.map((text) => [text, make(text)]))

const awkwardRow = object({
  id,
  ...byText((text) => ({ type: 'string', description: text, format: text })),
  choice: { enum: [...TEXTS, '__proto__'] },
  named: object(byText((text) => ref(encodeURIComponent(text.toWellFormed().replaceAll('/', '~1'))))),
  ['__proto__']: string,
  constructor: string,
})
const upload = { put: { requestBody: { content: { 'image/png': {} } } } }
const awkwardPaths = [
  '/class',
  '/__proto__',
  '/constructor',
  '/1st',
  '/名前',
  '/schemas',
  '/a/../b',
  "/it's `$(a)`\u2028*",
]
const document = openApi(
  {
    ...resource(
      '/samples',
      object({ id, ...Object.fromEntries(Object.entries(FIELDS).map(([name, [schema]]) => [name, schema])) }),
    ),
    ...resource('/awkward', awkwardRow, {
      list: {
        ...returns(object({ [TEXTS[3]!]: array(awkwardRow) })),
        parameters: [query("page'"), { ...query(TEXTS[5]!), required: true }],
      },
    }),
    ...Object.assign({}, ...awkwardPaths.map((path) => resource(path, task))),
    "/it's `$(a)`\u2028*/{id}/photo": upload,
    ...resource('/tags', task),
    ...resource('/notes', object({ id, tags: array(task), lines: array(object({ tagId: integer })) }), {
      create: {
        requestBody: json(object({ note: object({ tags: array(integer), lines: array(object({ tagId: integer })) }) })),
      },
    }),
  },
  { ...schemas, ...Object.fromEntries(TEXTS.map((text) => [text.toWellFormed(), object({ a: string })])) },
)

const modules: Record<string, Awaited<ReturnType<typeof generate>>> = {}

beforeAll(async () => {
  for (const library of LIBRARIES) modules[library] = await generate(document, '--schema', library)
})

it('compiles under strict TypeScript, for both libraries', { timeout: 120_000 }, () => {
  expect(compileErrors(Object.values(modules).map(({ file }) => file))).toEqual([])
})

describe.for(LIBRARIES)('with %s', (library) => {
  const validate = (collection: string, row: object) =>
    modules[library]!.collections[collection].schema['~standard'].validate(row)

  it.for(Object.entries(FIELDS))(
    'keeps what the schema of %s allows, and refuses the rest',
    ([name, [, kept, refused]]) => {
      for (const value of kept) expect(validate('samples', { [name]: value })).toEqual({ value: { [name]: value } })
      for (const value of refused) expect(validate('samples', { [name]: value })).toHaveProperty('issues')
    },
  )

  it("keeps the document's names and values as text", () => {
    const { code } = modules[library]!
    expect(globalThis).not.toHaveProperty('wasRun')
    expect(code.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u)
    for (const choice of [...TEXTS, '__proto__']) {
      const row = { ...byText((text) => text), choice, named: byText(() => ({ a: 'a' })) }
      expect(validate('awkward', row)).toEqual({ value: row })
    }
    expect(code).toContain('The field "__proto__" is left out')
  })

  it('keeps a route as text, in the code and in the command that it suggests', async () => {
    const { collections, code } = modules[library]!
    expect(Object.keys(collections)).toEqual([
      '1st',
      'awkward',
      'class',
      'constructor',
      'itSA',
      'notes',
      'proto',
      'samples',
      'schemas',
      'tags',
      '名前',
    ])
    expect(collections.itSA.remote.listPath).toBe("/it's `$(a)`\u2028*")
    expect(
      collections.itSA.files.photo.request({ id: 'a/b', name: 'a.png', type: 'image/png' }, 'photo', '').path,
    ).toBe("/it's `$(a)`\u2028*/a%2Fb/photo")
    expect(code).toContain('probe https://your-api.example/it%27s%20%60%24%28a%29%60%E2%80%A8%2A\n')
    expect(await connect(collections, 'http://127.0.0.1').awkward.find()).toEqual([])
  })
})
