import { collection } from 'holdfast'
import { type RestOptions, rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'

interface Setting {
  status?: number
  data?: Record<string, unknown>
  options?: RestOptions
}

/** Edits row 7, has the server refuse that with `body`, and returns the messages of the operation's error. */
async function refusedWith(body: unknown, { status = 400, data = { title: '' }, options }: Setting = {}) {
  const fetch = async (input: RequestInfo | URL, init?: RequestInit): Promise<Response> =>
    new Request(input, init).method === 'GET' ? Response.json([{ id: 7 }]) : Response.json(body, { status })
  const reported: unknown[] = []
  const { client, close } = testDevice({
    collections: { tasks: collection({ schema: z.looseObject({}), remote: rest('/tasks', options) }) },
    http: { baseUrl: 'https://api.test', fetch },
    onError: (error) => void reported.push(error),
  })
  onTestFinished(close)
  const { tasks } = client.collections
  await tasks.pull()
  await tasks.update((await tasks.get({ id: 7 }))!.key, data)
  await client.sync()
  const [operation] = await client.outbox.list()
  expect(reported).toEqual([])
  return { message: operation?.error?.message, fields: operation?.error?.fields }
}

describe('with no errors option', () => {
  it.each<[string, unknown, string, object | undefined]>([
    ['RFC 9457', { title: 'Invalid', detail: 'No credit.', accounts: ['/a/1'] }, 'No credit.', undefined],
    [
      'RFC 9457 with pointers',
      {
        title: 'Invalid.',
        errors: [
          { detail: 'a', pointer: '#/profile/f%C3%A4rg' },
          { detail: 'b', pointer: '/x~1y/0' },
          { detail: 'c', pointer: '#/100%' },
          { detail: 'Too late.', pointer: '#' },
        ],
      },
      'Invalid. Too late.',
      { 'profile.färg': ['a'], 'x/y.0': ['b'], '100%': ['c'] },
    ],
    ['RFC 7807', { title: 'Invalid', 'invalid-params': [{ name: 'age', reason: 'a' }] }, 'Invalid', { age: ['a'] }],
    [
      'ASP.NET',
      { title: 'Invalid.', status: 400, errors: { Title: ['a'], '$.lines[1].n': ['b'], '': ['No body.'] } },
      'Invalid. No body.',
      { title: ['a'], 'lines.1.n': ['b'] },
    ],
    ['Django', { title: ['Blank.', 'Short.'] }, 'title: Blank. Short.', { title: ['Blank.', 'Short.'] }],
    ['Django, for the whole row', { non_field_errors: ['Taken.'], due: ['a'] }, 'Taken.', { due: ['a'] }],
    ['Django, a detail', { detail: 'Not allowed.' }, 'Not allowed.', undefined],
    ['Django, a bare list', ['Closed.', 'Ask Kim.'], 'Closed. Ask Kim.', undefined],
    ['Django, with its status', { due: ['a'], status_code: 400 }, 'due: a', { due: ['a'] }],
    [
      'Django, nested',
      { lines: [{}, { quantity: ['a'], non_field_errors: ['b'] }], owner: { name: ['c'] }, tags: { 2: ['d'] } },
      'lines.1.quantity: a; lines.1: b; owner.name: c; tags.2: d',
      { 'lines.1.quantity': ['a'], 'lines.1': ['b'], 'owner.name': ['c'], 'tags.2': ['d'] },
    ],
    ['Rails', { base: ['is locked'], 'lines[0].n': ['a'] }, 'is locked', { 'lines.0.n': ['a'] }],
    ['Rails, wrapped', { errors: { title: ['a'] } }, 'title: a', { title: ['a'] }],
    ['Rails, full messages', { errors: ['Title is blank', 'Due is past'] }, 'Title is blank; Due is past', undefined],
    ['Laravel', { message: 'Invalid.', errors: { 'tags.0': ['a'] } }, 'Invalid.', { 'tags.0': ['a'] }],
    ['an unknown shape', { problem: { kind: 3 } }, 'The server answered 400.', undefined],
  ])('understands %s', async (_, body, message, fields) => {
    expect(await refusedWith(body)).toEqual({ message, fields })
  })

  it.each(['title', 'detail', 'message', 'errors', 'base', 'status', 'id', 'constructor'])(
    'keeps the messages of a field called %s',
    async (field) => {
      const found = await refusedWith({ [field]: ['Bad.'] }, { data: { [field]: 'x' } })
      expect(Object.entries(found.fields ?? {})).toEqual([[field, ['Bad.']]])
    },
  )

  it('takes a single message for a field that was sent', async () => {
    expect((await refusedWith({ due: 'Past.' }, { data: { due: 1 } })).fields).toEqual({ due: ['Past.'] })
  })

  it('treats __proto__ as a name like any other', async () => {
    const { fields } = await refusedWith(JSON.parse('{"__proto__":{"isAdmin":["a"]},"errors":["b"]}'))
    expect(fields).toEqual({ '__proto__.isAdmin': ['a'], errors: ['b'] })
    const plain = await refusedWith(JSON.parse('{"__proto__":["a"],"due":["b"]}'))
    expect(Object.getPrototypeOf(plain.fields)).toBe(Object.prototype)
    expect(plain.fields?.due).toEqual(['b'])
  })

  it.each([
    { id: 7, tags: ['red'], errors: ['line 3'] },
    { task: { id: 7, tags: ['red'] } },
    { name: 'Theirs', tags: ['red'] },
    [{ id: 7, tags: ['red'] }],
  ])('finds no messages in the row %j', async (row) => {
    const found = await refusedWith(row, { status: 409, data: { tags: ['blue'] } })
    expect(found).toEqual({ message: 'The server answered 409.', fields: undefined })
  })
})

describe('the names of fields', () => {
  const data = { title: '', dueOn: '2030-01-01', projectId: 3, address: { zip: '' } }
  const renamed = ({ title, dueOn, projectId, address }: any) => ({
    name: title,
    deadline: dueOn,
    project_id: projectId,
    place: address,
  })
  const body = { name: ['a'], deadline: ['b'], project: ['c'], place: { zip: ['d'] }, other_one: ['e'] }
  const fields = { title: ['a'], dueOn: ['b'], projectId: ['c'], 'address.zip': ['d'], other_one: ['e'] }

  it.each<[string, RestOptions['toServer']]>([
    ['renames', renamed],
    ['wraps', (given) => ({ task: renamed(given) })],
    ['adds defaults', (given) => ({ ...renamed(given), name: given.title ?? 'Untitled', source: 'web' })],
  ])("are the schema's when toServer %s", async (_, toServer) => {
    expect((await refusedWith(body, { data, options: { toServer } })).fields).toEqual(fields)
  })

  it('are found although toServer throws without some field', async () => {
    const toServer = ({ title, dueOn }: any) => ({ name: title, due_on: dueOn.slice(0, 10) })
    const found = await refusedWith({ name: ['a'], due_on: ['b'] }, { data, options: { toServer } })
    expect(found.fields).toEqual({ title: ['a'], dueOn: ['b'] })
  })

  it('are found from a pointer into the wrapper', async () => {
    const toServer = (given: any) => ({ data: { type: 'tasks', attributes: renamed(given) } })
    const errors = [{ detail: 'a', source: { pointer: '/data/attributes/deadline' } }]
    expect((await refusedWith({ errors }, { data, options: { toServer } })).fields).toEqual({ dueOn: ['a'] })
  })
})

describe('the errors option', () => {
  const options: RestOptions = {
    toServer: ({ title }) => ({ name: title }),
    errors: ({ fault }) => fault && { message: fault.text, fields: { [fault.at]: [fault.why] } },
  }

  it('reads another shape', async () => {
    const found = await refusedWith({ fault: { text: 'No.', at: 'name', why: 'a' } }, { options })
    expect(found).toEqual({ message: 'No.', fields: { title: ['a'] } })
  })

  it('leaves the usual shapes to holdfast by returning undefined', async () => {
    expect((await refusedWith({ name: ['a'] }, { options })).fields).toEqual({ title: ['a'] })
  })

  it('must be a function', () => {
    expect(() => rest('/tasks', { errors: {} as never })).toThrow(/errors must be a function/)
  })
})
