import type { Query, Row } from 'holdfast'
import { firstValueFrom } from 'rxjs'
import { expectTypeOf } from 'vitest'
import { client, type Finding, type Inspection, type Site, type Tag } from './inspections.js'

const { sites, tags, inspections, findings } = client.collections
const ofInspection = { from: 'findings', by: 'inspectionId' } as const

for (const row of await inspections.find({
  include: {
    siteId: true,
    tags: true,
    open: { ...ofInspection, where: { open: true }, count: true },
    dearest: {
      from: 'findings',
      by: 'inspectionId',
      where: { OR: [{ cost: { in: [1, 2] } }, { NOT: { 'parts.*.siteId.name': { contains: 'a' } } }], parts: [] },
      orderBy: { cost: 'desc', 'inspectionId.title': 'asc' },
      offset: 1,
      limit: 3,
    },
  },
})) {
  expectTypeOf(row.related).toEqualTypeOf<{
    siteId: Row<Site> | undefined
    tags: Row<Tag>[]
    open: number
    dearest: Row<Finding>[]
  }>()
  expectTypeOf(row.data).toEqualTypeOf<Inspection>()
  await inspections.update(row, { title: 'Edited' })
  // @ts-expect-error It was not included.
  row.related.closed
}

for (const { related } of await firstValueFrom(
  sites.watch({
    include: {
      parentId: { include: { parentId: true } },
      visits: { from: 'inspections', by: 'siteId', include: { tags: true, all: { ...ofInspection, count: true } } },
      supplied: { from: 'findings', by: 'parts.*.siteId' },
    },
  }),
)) {
  expectTypeOf(related.parentId?.related.parentId).toEqualTypeOf<Row<Site> | undefined>()
  expectTypeOf(related.visits[0]!.related).toEqualTypeOf<{ tags: Row<Tag>[]; all: number }>()
  expectTypeOf(related.supplied).toEqualTypeOf<Row<Finding>[]>()
}

for (const { related } of await findings.find({ include: { 'parts.*.siteId': true } }))
  expectTypeOf(related).toEqualTypeOf<{ 'parts.*.siteId': Row<Site>[] }>()

// A query can be kept in a constant.
const withUses = {
  include: { uses: { from: 'inspections', by: 'tags', where: { OR: [{ status: 'done' }] }, count: true } },
} as const
for (const { related } of await tags.find(withUses)) expectTypeOf(related).toEqualTypeOf<{ uses: number }>()

// The type `Query` knows no references, so its `include` is checked only when it runs.
declare const unchecked: Query<Site>
expectTypeOf(sites.find(unchecked)).resolves.toEqualTypeOf<Row<Site>[]>()

// @ts-expect-error A title is not a reference.
await inspections.find({ include: { siteId: true, title: true } })
// @ts-expect-error Tags have no references.
await tags.find({ include: { name: true } })
// @ts-expect-error There is no such collection.
await inspections.find({ include: { notes: { from: 'notes', by: 'inspectionId' } } })
// @ts-expect-error A finding's text is not a reference.
await inspections.find({ include: { all: { from: 'findings', by: 'text' } } })
// @ts-expect-error That reference leads to sites.
await inspections.find({ include: { all: { from: 'findings', by: 'parts.*.siteId' } } })
// @ts-expect-error `from` needs `by`.
await inspections.find({ include: { all: { from: 'findings' } } })
// @ts-expect-error An include cannot search.
await inspections.find({ include: { all: { ...ofInspection, search: 'leak' } } })
// @ts-expect-error The targets of a reference cannot be filtered.
await inspections.find({ include: { tags: { where: { name: 'Urgent' } } } })
// @ts-expect-error A finding has no title.
await inspections.find({ include: { all: { ...ofInspection, where: { open: true, title: 'A' } } } })
// @ts-expect-error A count is a number.
await inspections.find({ include: { all: { ...ofInspection, where: { open: true, 'parts.*.count': 'two' } } } })
// @ts-expect-error `contains` is for text.
await inspections.find({ include: { all: { ...ofInspection, where: { cost: { gt: 1, contains: '1' } } } } })
// @ts-expect-error `has` is for arrays.
await inspections.find({ include: { all: { ...ofInspection, where: { cost: { has: 1 } } } } })
// @ts-expect-error There is no such operator.
await inspections.find({ include: { all: { ...ofInspection, where: { text: { endsWith: 'a' } } } } })
// @ts-expect-error Paths are checked at every depth.
await inspections.find({ include: { all: { ...ofInspection, where: { OR: [{ NOT: { cost: 1, price: 1 } }] } } } })
// @ts-expect-error A finding has no title.
await inspections.find({ include: { all: { ...ofInspection, orderBy: { cost: 'asc', title: 'asc' } } } })
// @ts-expect-error A site has no tags.
await inspections.find({ include: { siteId: { include: { tags: true } } } })
