import { normalized, pluralsOf, wordsOf } from '../names.js'
import {
  type DataType,
  elementOf,
  type Field,
  fieldsOf,
  jsonTypeOf,
  nullableLike,
  STRING,
  scalarOf,
  variantsOf,
} from '../schemas/data-type.js'
import { patternOf, segmentsOf } from './paths.js'
import type { CollectionPlan, RowField } from './plan.js'

/** How many objects deep a reference is looked for. 'lines.*.productId' is one deep. */
const MAX_DEPTH = 2

/** The collections, by the `normalized` last word of their routes. */
type Targets = Map<string, CollectionPlan[]>

/** Finds the fields that hold ids of the other collections. On the device they hold keys, so they become strings. */
export function planRefs(plans: CollectionPlan[]): void {
  const targets: Targets = new Map()
  for (const plan of plans) {
    const noun = normalized(plan.resource.noun)
    targets.set(noun, [...(targets.get(noun) ?? []), plan])
  }
  for (const plan of plans) planRefsOf(plan, targets)
}

function planRefsOf(plan: CollectionPlan, all: Targets): void {
  function withRefs<F extends RowField>(field: F, parents: string[]): F {
    // Holdfast reads a dot or a star as a step of a path, and refuses the other characters.
    if (/[.*"'\\\p{Cc}]|^$|^__proto__$/u.test(field.name) || (parents.length === 0 && field.name === plan.id.name))
      return field
    const element = elementOf(field.type)
    const value = element ?? field.type
    const steps = [...parents, field.name]
    const withValue = (type: DataType): DataType =>
      nullableLike(element ? { kind: 'array', element: nullableLike(type, element) } : type, field.type)

    const target = scalarOf(value) && findTarget(field, plan, all, parents.length === 0)
    if (target) {
      plan.refs.push({ path: steps.join('.'), to: target.resource.name, isMany: !!element })
      return { ...field, type: withValue(STRING) }
    }

    const [object, ...others] = variantsOf(value)
    const isTooDeep = parents.filter((step) => step !== '*').length >= MAX_DEPTH
    if (object?.kind !== 'object' || others.length > 0 || field.isServerField || field.isReadOnly || isTooDeep)
      return field
    const fields = object.fields.map((inner) => withRefs(inner, element ? [...steps, '*'] : steps))
    return fields.some((inner, index) => inner !== object.fields[index])
      ? { ...field, type: withValue({ ...object, fields }) }
      : field
  }
  plan.fields = plan.fields.map((field) => withRefs(field, []))
}

function findTarget(field: Field, plan: CollectionPlan, all: Targets, isTopLevel: boolean): CollectionPlan | undefined {
  const parent = isTopLevel ? parentInRoute(field.name, plan, all) : undefined
  if (parent) return parent

  const element = elementOf(field.type)
  const words = wordsOf(field.name)
  const saysId = words.length > 1 && (element ? ['ids', 'pks'] : ['id', 'pk']).includes(words.at(-1) ?? '')
  const thing = (saysId ? words.slice(0, -1) : words).join('')
  // A single number named `comments` is a count.
  const isCount = (noun: string): boolean => !element && !saysId && noun === thing && thing.endsWith('s')
  const nouns = new Set([...pluralsOf(thing), ...pluralsOf(thing.replace(/^parent/, ''))])
  const named = [...nouns].filter((noun) => !isCount(noun)).flatMap((noun) => all.get(noun) ?? [])
  if (thing === 'parent' && isTopLevel && named.length === 0) named.push(plan)
  return nearest(
    plan,
    named.filter((target) => canHoldId(element ?? field.type, target, saysId)),
  )
}

/** The collection of `projectId` in /projects/{projectId}/tasks. */
function parentInRoute(name: string, { path, resource }: CollectionPlan, all: Targets): CollectionPlan | undefined {
  const index = segmentsOf(path).indexOf(`{${name}}`)
  if (index < 0) return undefined
  const start = segmentsOf(resource.route.path).slice(0, index + 1)
  const parents = all.get(normalized(start.at(-2) ?? '')) ?? []
  return parents.find(
    ({ resource: { itemRoute } }) => itemRoute && patternOf(segmentsOf(itemRoute.path)) === patternOf(start),
  )
}

function canHoldId(type: DataType, { id, resource }: CollectionPlan, saysId: boolean): boolean {
  const format = scalarOf(type)?.format
  if (jsonTypeOf(type) !== jsonTypeOf(id.type)) return false
  // A string named `category` may be a label or a link, and not the UUID of a category.
  if (!saysId && jsonTypeOf(type) === 'string' && format !== scalarOf(id.type)?.format) return false
  // If a row's URL has a number or a slug, other rows usually still refer to it by its `id`, which holdfast cannot use.
  const otherId = fieldsOf((resource.item ?? resource.listed)?.type).find(
    ({ name }) => name === 'id' && id.name !== 'id',
  )
  return !otherId || (!saysId && jsonTypeOf(otherId.type) !== jsonTypeOf(type))
}

/** Of several collections with the same last word, the one whose route is closest to `plan`'s. A tie gives none. */
function nearest(plan: CollectionPlan, targets: CollectionPlan[]): CollectionPlan | undefined {
  const own = segmentsOf(plan.resource.route.path)
  const ranked = targets.map((target) => {
    const parents = segmentsOf(target.resource.route.path).slice(0, -1)
    const differsAt = parents.findIndex((segment, index) => segment !== own[index])
    const shared = differsAt < 0 ? parents.length : differsAt
    return { target, shared, apart: parents.length - shared }
  })
  const [best, second] = ranked.sort((a, b) => a.apart - b.apart || b.shared - a.shared)
  return second && second.apart === best?.apart && second.shared === best.shared ? undefined : best?.target
}
