import type { Aggregation, Group } from 'holdfast'
import { firstValueFrom } from 'rxjs'
import { expectTypeOf } from 'vitest'
import { client, type Finding } from './inspections.js'

const { tags, inspections, findings } = client.collections

for (const each of await findings.aggregate({
  where: { 'inspectionId.status': 'done' },
  groupBy: ['open', 'inspectionId.title'],
  sum: ['cost', 'parts.*.count'],
  min: ['text'],
  max: ['cost'],
})) {
  expectTypeOf(each.group).toEqualTypeOf<{ open: boolean; 'inspectionId.title': string | null }>()
  expectTypeOf(each.count).toBeNumber()
  expectTypeOf(each.sum).toEqualTypeOf<{ cost: number; 'parts.*.count': number }>()
  expectTypeOf(each.min).toEqualTypeOf<{ text: string | null }>()
  expectTypeOf(each.max).toEqualTypeOf<{ cost: number | null }>()
  expectTypeOf(each).toExtend<Group>()
}

for (const { group, sum } of await firstValueFrom(inspections.watchAggregate({ groupBy: ['tags.*', 'result.kind'] }))) {
  expectTypeOf(group).toEqualTypeOf<{ 'tags.*': string; 'result.kind': 'passed' | 'failed' }>()
  // @ts-expect-error It was not asked for.
  sum.cost
}

// A field that only some members of a union have is null for the others.
const byGrade = await inspections.aggregate({ groupBy: ['result.grade'], sum: ['scores.safety'] })
expectTypeOf(byGrade[0]!.group).toEqualTypeOf<{ 'result.grade': number | null }>()

for (const { max } of await tags.aggregate({ max: ['madeAt'] })) expectTypeOf(max.madeAt).toEqualTypeOf<Date | null>()

declare const kept: Aggregation<Finding>
await findings.aggregate(kept)

// @ts-expect-error There is no such field.
await findings.aggregate({ groupBy: ['open', 'title'] })
// @ts-expect-error Only numbers add up.
await findings.aggregate({ sum: ['text'] })
// @ts-expect-error An array has no maximum. Its members do.
await findings.aggregate({ max: ['parts'] })
// @ts-expect-error A row has many tags. Group by 'tags.*'.
await inspections.aggregate({ groupBy: ['tags.name'] })
// @ts-expect-error There is no such option.
await findings.aggregate({ sum: ['cost'], avg: ['cost'] })
// @ts-expect-error `open` is a boolean.
await findings.aggregate({ where: { open: 1 } })
