import type { Pager, Row, Where } from 'holdfast'
import { expectTypeOf } from 'vitest'
import { client, type Finding, type Inspection } from './inspections.js'

const { sites, tags, inspections, findings } = client.collections

await sites.find({ where: { name: { startsWith: 'n' }, 'address.city': { contains: 'o' }, 'address.floor': null } })
await tags.find({ where: { madeAt: { gt: new Date() }, aliases: { has: 'a' }, 'aliases.*': { contains: 'a' } } })
await inspections.find({ where: { status: { in: ['done'] as const }, tags: { hasAny: ['key'] } } })
await inspections.find({ where: { 'result.kind': { in: ['passed', 'failed'] }, 'result.grade': { gt: 1 } } })
await inspections.find({ where: { 'extra.any.path': 1, 'scores.safety': { gt: 1 }, 'rooms.hall.area': 9 } })
await findings.find({ where: { OR: [{ open: true }, { NOT: { AND: [{ 'parts.*.count': { lt: 2 } }] } }] } })
await findings.find({ search: 'leak', orderBy: { cost: 'desc' }, offset: 10, limit: 10 })

// @ts-expect-error An address has no street.
await sites.find({ where: { name: 'North', 'address.street': 'High' } })
// @ts-expect-error A floor is a number.
await sites.find({ where: { name: 'North', 'address.floor': 'first' } })
// @ts-expect-error `contains` is for text.
await findings.find({ where: { cost: { gt: 1, contains: '1' } } })
// @ts-expect-error `has` is for arrays.
await findings.find({ where: { text: { has: 'a' } } })
// @ts-expect-error The members are keys.
await inspections.find({ where: { tags: { has: 1 } } })
// @ts-expect-error There is no such operator.
await findings.find({ where: { text: { contains: 'a', endsWith: 'b' } } })
// @ts-expect-error There is no such status.
await inspections.find({ where: { status: 'late' } })
// @ts-expect-error A score is a number.
await inspections.find({ where: { 'scores.safety': 'high' } })
// @ts-expect-error OR is written in capitals.
await findings.find({ where: { open: true, or: [{ cost: 1 }] } })
// @ts-expect-error Paths are checked at every depth.
await findings.find({ where: { open: true, OR: [{ NOT: { cost: 1, price: 1 } }] } })
// @ts-expect-error A path into an array needs a '*'.
await findings.find({ where: { 'parts.name': 'Bolt' } })
// @ts-expect-error There is no such option.
await findings.find({ limit: 1, sort: {} })
// @ts-expect-error A row has many parts.
await findings.find({ orderBy: { 'parts.*.name': 'asc' } })
// @ts-expect-error There is no such direction.
await sites.find({ orderBy: { name: 'asc', 'address.city': 'up' } })

// Paths through a reference.
const inOslo = { 'siteId.address.city': 'Oslo' }
expectTypeOf(inspections.find({ where: inOslo, orderBy: { 'siteId.name': 'asc' } })).resolves.toEqualTypeOf<
  Row<Inspection>[]
>()
await inspections.find({ where: { OR: [{ 'tags.name': 'Urgent' }, { title: 'A', 'siteId.name': null }] } })
await findings.find({ where: { 'parts.*.siteId.name': { contains: 'north' } } })
expectTypeOf(inspections.count({ where: inOslo, search: 'a' })).resolves.toBeNumber()
expectTypeOf(inspections.pager({ where: inOslo, orderBy: { 'siteId.name': 'asc' }, pageSize: 9 })).toEqualTypeOf<
  Pager<Inspection>
>()

// @ts-expect-error A site has no title.
await inspections.find({ where: { title: 'A', 'siteId.title': 'A' } })
// @ts-expect-error A site's name is text.
await inspections.count({ where: { title: 'A', 'siteId.name': 1 } })
// @ts-expect-error A path can follow only one reference.
await findings.find({ where: { 'inspectionId.siteId.name': 'North' } })
// @ts-expect-error A row has many tags.
await inspections.find({ orderBy: { 'tags.name': 'asc' } })
// @ts-expect-error A site has no title.
inspections.pager({ orderBy: { 'siteId.title': 'asc' } })

// A `where` can be built apart from its query.
const where: Where<Finding> = { OR: [{ open: true }, { 'parts.*.name': 'Bolt' }] }
await findings.find({ where: { AND: [where, { 'inspectionId.title': 'A' }] } })
await inspections.find({ include: { some: { from: 'findings', by: 'inspectionId', where } } })
declare const anyWhere: Where<Finding>
await findings.find({ where: { NOT: anyWhere } })
await inspections.find({ include: { some: { from: 'findings', by: 'inspectionId', where: anyWhere } } })
