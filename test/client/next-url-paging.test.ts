import { collection } from 'holdfast'
import { nextUrlPaging, type RestOptions, rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'

const paging = nextUrlPaging({ next: (body) => body.next, previous: (body) => body.previous, sizeParam: 'size' })

/** A client whose API gives these responses in turn. */
function clientOf(responses: Response[], options?: RestOptions) {
  const requests: Request[] = []
  const fetch = async (input: RequestInfo | URL, init?: RequestInit): Promise<Response> => {
    requests.push(new Request(input, init))
    return responses.shift() ?? new Response(null, { status: 400 })
  }
  const remote = rest('/tasks/', { paging, unwrap: (body) => body.results ?? body, ...options })
  const device = testDevice({
    collections: { tasks: collection({ schema: z.object({}), remote }) },
    http: { baseUrl: 'https://api.test/v1', fetch },
    auth: { headers: () => ({ Authorization: 'Bearer secret' }) },
  })
  onTestFinished(device.close)
  return { tasks: device.client.collections.tasks, requests }
}

const page = (id: number, urls: object = {}): Response => Response.json({ results: [{ id }], ...urls })

it.each([
  ['https://api.test/v1/tasks/?page=2&q=a%20b', 'https://api.test/v1/tasks/?page=2&q=a%20b', 'Bearer secret'],
  ['?page=2', 'https://api.test/v1/tasks/?page=2', 'Bearer secret'],
  ['/more', 'https://api.test/more', 'Bearer secret'],
  ['//cdn.test/2', 'https://cdn.test/2', null],
])('follows %s as given, with credentials only for the API', async (next, url, credentials) => {
  const { tasks, requests } = clientOf([page(1, { next }), page(2, { next: null })])
  await tasks.pull({ params: { q: 'a b' } })
  expect(requests.map((request) => request.url)).toEqual(['https://api.test/v1/tasks/?size=100&q=a+b', url])
  expect(requests[1]?.headers.get('authorization')).toBe(credentials)
  expect(await tasks.find()).toHaveLength(2)
})

it('fetches the pages before the first one too', async () => {
  const { tasks } = clientOf([page(2, { next: '', previous: '?page=1' }), page(1)])
  await tasks.pull()
  expect(await tasks.find()).toHaveLength(2)
})

it.each([2, true, { href: '/2' }, 'http://', 'data:application/json,[]'])('fails at a next of %j', async (next) => {
  await expect(clientOf([page(1, { next })]).tasks.pull()).rejects.toMatchObject({
    code: 'invalid-response',
    message: expect.stringContaining('next did not return an HTTP URL'),
  })
})

it('reads a row before it removes it, as the pages may have shifted', async () => {
  const { tasks } = clientOf([page(1), page(2), Response.json({ id: 1 })], { unlisted: 'remove' })
  await tasks.pull()
  await tasks.pull()
  expect(await tasks.find()).toHaveLength(2)
})

it('needs next', () => {
  expect(() => nextUrlPaging({} as never)).toThrow(/next must be a function/)
})
