import type { Params, Remote, RemoteRequest, ServerId } from 'holdfast'
import {
  cursorPaging,
  etag,
  linkPaging,
  numberedPaging,
  offsetPaging,
  type Paging,
  type RequestContext,
  type RestOptions,
  readBeforeWrite,
  rest,
  type Versioning,
  versionField,
} from 'holdfast/rest'
import { expectTypeOf } from 'vitest'

expectTypeOf<RequestContext>().toEqualTypeOf<{
  kind: 'create' | 'update' | 'delete' | 'action' | 'get' | 'list' | 'changes'
  id?: ServerId
  version?: string | number
  data?: any
  params?: Params
  isMultipart?: boolean
}>()
expectTypeOf<ReturnType<NonNullable<RestOptions['classify']>>>().toEqualTypeOf<
  | ('confirmed' | 'retry' | 'unknown' | 'auth' | 'rejected' | 'cursor-expired')
  | `${'version' | 'business'}-conflict`
  | undefined
>()

export const versions: Versioning[] = [
  etag(),
  etag({ field: 'tag', weakenedByProxy: true }),
  versionField('version'),
  versionField('version', { conflictStatus: 422 }),
  readBeforeWrite(),
]

export const pagings: Paging[] = [
  linkPaging(),
  linkPaging({ sizeParam: 'limit', first: { page: 1 } }),
  numberedPaging(),
  numberedPaging({ param: 'page', sizeParam: 'limit', first: 0 }),
  offsetPaging(),
  offsetPaging({ param: 'skip', sizeParam: 'limit' }),
  cursorPaging({ param: 'after', next: () => null }),
  cursorPaging({
    param: 'after',
    sizeParam: 'limit',
    next: (body) => body.next,
    previous: (body) => body.previous,
    previousParam: 'before',
  }),
]

const bulk: RemoteRequest = { method: 'POST', path: '/bulk', query: { v: 1 }, headers: { Prefer: 'all' }, body: [] }

const everyOption = {
  idField: 'number',
  ids: 'client',
  idempotency: { header: 'Request-Id', field: 'requestId', quoted: true, keptForMs: 1 },
  version: etag(),
  update: 'PUT',
  unwrap: (body, { kind }) => (kind === 'list' ? body.items : body.item),
  fromServer: (item) => item.attributes,
  toServer: (fields) => ({ title: fields.title }),
  paging: linkPaging(),
  changes: {
    request: (cursor, params) => ({ method: 'GET', path: '/changes', query: { ...params, cursor } }),
    read: (body, { headers, cursor }) => ({
      items: body.items,
      deleted: [1, 'two'],
      cursor: headers.get('Cursor') ?? cursor,
      more: false,
    }),
  },
  batch: {
    maxSize: 100,
    request: (requests) => ({ ...bulk, body: requests }),
    read: (body) => [{ status: 200, headers: { ETag: '"1"' }, body: body.first }],
  },
  request: (request, { id }) => ({ ...request, path: `/v2/${id}` }),
  classify: ({ status, headers, body }, { kind }) =>
    status === 403 && headers.has('Retry-After') && body && kind === 'get' ? 'retry' : undefined,
  findCreated: async (data, get) => (await get('/tasks', { title: data.title }))[0]?.id,
} satisfies RestOptions

expectTypeOf(rest('/tasks')).toEqualTypeOf<Remote>()
rest('/tasks', everyOption)
rest('/tasks', { ids: 'server', idempotency: true, update: 'PATCH' })
// @ts-expect-error An update is a PATCH or a PUT.
rest('/tasks', { update: 'POST' })
