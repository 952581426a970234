import { collection } from 'holdfast'
import { cursorPaging, linkPaging, type RestOptions, rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'

const ORIGIN = 'https://api.test'

/** A client whose API gives these responses in turn. `asked` lists the requests, without their origin. */
function clientOf(options: RestOptions, responses: Response[]) {
  const asked: string[] = []
  const fetch = async (input: RequestInfo | URL): Promise<Response> => {
    asked.push((input instanceof Request ? input.url : String(input)).replace(ORIGIN, ''))
    return responses.shift() ?? new Response(null, { status: 400 })
  }
  const device = testDevice({
    collections: { tasks: collection({ schema: z.object({}), remote: rest('/tasks', options) }) },
    http: { baseUrl: `${ORIGIN}/v1`, fetch },
  })
  onTestFinished(device.close)
  return { tasks: device.client.collections.tasks, asked }
}

describe('a list with Link headers', () => {
  function linked(...links: string[]) {
    const headers = links.map((link): [string, string] => ['link', link])
    const responses = [Response.json([{ id: 1 }], { headers }), Response.json([{ id: 2 }])]
    return clientOf({ paging: linkPaging() }, responses)
  }

  it.each([
    ['a parameter with no value', '</f>; rel=preconnect; crossorigin, </a>; rel=next', '/a'],
    ['a parameter with no value before rel', '</a>; crossorigin; rel=next', '/a'],
    ['commas and semicolons in the target', '</a;v=1?ids=1,2>; rel=next', '/a;v=1?ids=1,2'],
    ['a link inside quotes', '</f>; title="x, </b>; rel=next", </a>; rel=next', '/a'],
    ['escaped quotes and backslashes', String.raw`</f>; title="\", </b>; rel=next; \\", </a>; rel="n\ext"`, '/a'],
    ['several relations', '</a>; rel="last  next https://example.com/rel"', '/a'],
    ['capital letters', '</A>; REL=Next', '/A'],
    ['a repeated rel', '</f>; rel=last; rel=next, </a>; rel=next; rel=last', '/a'],
    ['an anchor on another resource', '</f>; rel=next; anchor="/other", </a>; rel=next', '/a'],
    ['an anchor on a fragment', '</f>; anchor="#part"; rel=next, </a>; rel=next', '/a'],
    ['an anchor on this page', '</a>; rel=next; anchor="tasks"', '/a'],
    ['an empty anchor', '</a>; rel=next; anchor=""', '/a'],
    ['empty elements', ', ,</f>,, </a>; rel=next ,', '/a'],
    ['spaces and tabs', '</a>\t; rel = "next" ; type=text/html;', '/a'],
    ['an encoded title', "</a>; title*=UTF-8'de'n%c3%a4chstes; rel=next", '/a'],
    ['a relative path', '<more/2>; rel=next', '/v1/more/2'],
    ['only a query', '<?page=2>; rel=next', '/v1/tasks?page=2'],
    ['an invalid URL in another link', '<http://>; rel=help, </a>; rel=next', '/a'],
  ])('goes on past %s', async (_, header, next) => {
    const { tasks, asked } = linked(header)
    await tasks.pull()
    expect(asked).toEqual(['/v1/tasks', next])
    expect(await tasks.find()).toHaveLength(2)
  })

  it('finds the next page in any of several headers', async () => {
    const { tasks, asked } = linked('</f>; rel=preload; crossorigin', '</a>; rel=next', '</z>; rel=last')
    await tasks.pull()
    expect(asked).toEqual(['/v1/tasks', '/a'])
  })

  it.each(['', '</a>', '</a>; rel', '</a>; rel=next-archive', '</a>; rev=next', '</a>; rel=next; anchor="/other"'])(
    'ends at %j',
    async (header) => {
      const { tasks, asked } = linked(header)
      await tasks.pull()
      expect(asked).toEqual(['/v1/tasks'])
    },
  )

  it.each([
    '/a; rel=next',
    '</a; rel=next',
    '</f; rel=first, </a>; rel=next',
    '</a> rel=next',
    '</a>; rel="next',
    '</f>; rel=first </a>; rel=next',
    '</f>; rel=first; </a>; rel=next',
    '<http://>; rel=next',
  ])('fails, and does not end, at %j', async (header) => {
    await expect(linked(header).tasks.pull()).rejects.toThrow(/Link header/)
  })
})

describe('a list with cursors', () => {
  const options: RestOptions = {
    unwrap: (body) => body.items,
    paging: cursorPaging({
      param: 'after',
      previousParam: 'before',
      next: (body) => body.next,
      previous: (body) => body.previous,
    }),
  }
  const page = (id: number, cursors: object = {}): Response => Response.json({ items: [{ id }], ...cursors })

  it.each([null, undefined, '', false, 0, '0', -1])('ends at a next cursor of %j', async (next) => {
    const { tasks, asked } = clientOf(options, [page(1, { next: 7 }), page(2, { next })])
    await tasks.pull()
    expect(asked).toEqual(['/v1/tasks', '/v1/tasks?after=7'])
    expect(await tasks.find()).toHaveLength(2)
  })

  it.each([
    [0, ['/v1/tasks', '/v1/tasks?before=0']],
    ['0', ['/v1/tasks', '/v1/tasks?before=0']],
    [false, ['/v1/tasks']],
  ])('with a previous cursor of %j asks for %j', async (previous, expected) => {
    const { tasks, asked } = clientOf(options, [page(2, { previous }), page(1)])
    const pager = tasks.pager()
    onTestFinished(() => pager.close())
    await pager.refresh()
    await pager.prepend()
    expect(asked).toEqual(expected)
  })
})

it('keeps a change feed at a cursor of 0', async () => {
  const changes: RestOptions['changes'] = {
    request: (cursor) => ({ method: 'GET', path: '/changes', query: { since: cursor } }),
    read: (body) => ({ items: [], cursor: body.cursor }),
  }
  const { tasks, asked } = clientOf({ changes }, [Response.json({ cursor: 0 }), Response.json({ cursor: 0 })])
  await tasks.pull()
  await tasks.pull()
  expect(asked).toEqual(['/v1/changes', '/v1/changes?since=0'])
})
