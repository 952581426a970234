// Compiled, never run: an app with every kind of field and reference, for the tests of queries.
import { collection, createClient, type Remote, type Store } from 'holdfast'
import { codec, Schema } from 'holdfast/schema'
import { fullText } from 'holdfast/search'
import { z } from 'zod'

declare const remote: Remote
declare const store: Store

const Site = z.object({
  name: z.string(),
  address: z.object({ city: z.string(), floor: z.number() }).optional(),
  parentId: z.string().optional(),
})
const Tag = Schema.Struct({ name: Schema.String, aliases: Schema.Array(Schema.String), madeAt: Schema.Date })
const Inspection = z.object({
  title: z.string(),
  status: z.enum(['planned', 'done']),
  siteId: z.string().nullish(),
  tags: z.array(z.string()),
  extra: z.unknown().optional(),
  scores: z.record(z.string(), z.number()).optional(),
  rooms: z.record(z.string(), z.object({ area: z.number() })).optional(),
  result: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('passed'), grade: z.number() }),
    z.object({ kind: z.literal('failed'), reason: z.string() }),
  ]),
})
const Finding = z.object({
  text: z.string(),
  inspectionId: z.string(),
  open: z.boolean(),
  cost: z.number().optional(),
  parts: z.array(z.object({ name: z.string(), count: z.number(), siteId: z.string() })),
})

export type Site = z.infer<typeof Site>
export type Tag = typeof Tag.Type
export type Inspection = z.infer<typeof Inspection>
export type Finding = z.infer<typeof Finding>

export const client = createClient({
  account: 'user',
  store,
  http: { baseUrl: '/api' },
  collections: {
    sites: collection({ schema: Site, remote, refs: { parentId: 'sites' }, collate: ['name', 'address.city'] }),
    tags: collection({ schema: codec(Tag), remote }),
    inspections: collection({
      schema: Inspection,
      remote,
      refs: { siteId: 'sites', tags: { to: 'tags', onDelete: 'clear' } },
      indexes: [['tags'], ['result.kind', 'title'], ['extra.any.path']],
    }),
    findings: collection({
      schema: Finding,
      remote,
      refs: { inspectionId: 'inspections', 'parts.*.siteId': 'sites' },
      indexes: [['inspectionId', 'open'], ['parts.*.name']],
      search: fullText(['text', 'parts.*.name']),
    }),
  },
})

// @ts-expect-error An address has no street.
collection({ schema: Site, remote, indexes: [['address.street']] })
// @ts-expect-error Only text is collated.
collection({ schema: Site, remote, collate: ['address.floor'] })
// @ts-expect-error There is no such field.
collection({ schema: Site, remote, collate: ['title'] })
// @ts-expect-error There is no such field.
collection({ schema: Site, remote, search: fullText(['name', 'title']) })
// @ts-expect-error There is no such field.
collection({ schema: Site, remote, refs: { parentId: 'sites', ownerId: 'sites' } })
