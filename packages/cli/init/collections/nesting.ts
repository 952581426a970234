import { camelCase, isPluralOf, normalized, singular, takeName, wordsOf } from '../names.js'
import { jsonTypeOf, STRING, scalarOf } from '../schemas/data-type.js'
import { isPlaceholder, renamePlaceholders, segmentsOf } from './paths.js'
import type { CollectionPlan, RowField } from './plan.js'

/** In /projects/{id}/tasks, such a parameter is the project's, although a task may have a field of the same name. */
const GENERIC_NAMES = ['id', 'pk', 'uuid', 'slug', 'key', 'code', 'name', 'number', 'index']

/** `rest()` fills a placeholder from the row's field of that name. This finds those fields, and adds the missing ones. */
export function planNesting(plan: CollectionPlan): void {
  const { route, itemRoute } = plan.resource
  const segments = segmentsOf(route.path)
  const fields = new Map<number, RowField>()
  for (const [index, segment] of segments.entries()) {
    if (isPlaceholder(segment)) fields.set(index, fieldFor(plan, segment.slice(1, -1), segments[index - 1] ?? ''))
  }
  plan.path = renamePlaceholders(route.path, (name, index) => fields.get(index)?.name ?? name)
  if (!itemRoute) return

  // The item's route starts as the list's does, and may then leave out the last parent.
  const last = segmentsOf(itemRoute.path).length - 1
  const itemPath = renamePlaceholders(itemRoute.path, (name, index) =>
    index === last ? 'id' : (fields.get(index)?.name ?? name),
  )
  if (itemPath !== (plan.path.endsWith('/') ? `${plan.path}{id}/` : `${plan.path}/{id}`)) plan.itemPath = itemPath

  const missing = [...fields].filter(([index, field]) => index < last && field.isWriteOnly)
  if (missing.length === 0) return
  const names = missing.map(([, field]) => `{${field.name}}`).join(' and ')
  const base = segments.slice(0, Math.max(...missing.map(([index]) => index)) + 1).join('/')
  plan.checks.push(
    `The server's rows lack ${names}, so they can be listed and created, but not updated or deleted. Set such a field in fromServer, or make it part of the base URL by adding /${base} to --base.`,
  )
}

function fieldFor(plan: CollectionPlan, parameter: string, parent: string): RowField {
  const isGeneric = GENERIC_NAMES.includes(normalized(parameter))
  const wanted = isGeneric
    ? camelCase(`${isPlaceholder(parent) ? 'parent' : singular(parent) || 'parent'} ${parameter.replace(/^pk$/, 'id')}`)
    : parameter
  const { get, post } = plan.resource.route
  const type = (get ?? post)?.parameters.find(({ name, place }) => name === parameter && place === 'path')?.type
  // {project_pk} is the field project, project_id or projectId. {project} may be a name, unless it is a number.
  const holdsId = ['id', 'pk'].includes(wordsOf(wanted).at(-1) ?? '') || jsonTypeOf(type) === 'number'
  const stem = (name: string): string =>
    wordsOf(name)
      .join(' ')
      .replace(/ (id|pk)$/, '')
  const isParentId = (name: string): boolean =>
    stem(name) === stem(wanted) || (isGeneric && /^(id|pk)$/i.test(parameter) && isPluralOf(parent, stem(name)))

  const usable = plan.fields.filter(
    (field) => scalarOf(field.type) && field.name !== plan.id.name && /^[\p{L}\p{N}_$-]+$/u.test(field.name),
  )
  const field =
    usable.find(({ name }) => normalized(name) === normalized(wanted)) ??
    usable.find(({ name }) => holdsId && isParentId(name))
  // A create needs the field for its route, even if the body does not have it.
  if (field)
    return Object.assign(
      field,
      post && {
        isServerField: false,
        isReadOnly: false,
        isRequired: !field.isWriteOnly && !field.isDetail,
        remark: undefined,
      },
    )

  const taken = new Set(['id', ...Object.getOwnPropertyNames(Object.prototype), ...plan.fields.map(({ name }) => name)])
  const name = takeName(taken, [
    /^\w+$/.test(wanted) ? wanted : camelCase(wanted) || 'parent',
    camelCase(`${wanted} in route`),
  ])
  const added = {
    name,
    type: scalarOf(type) ?? STRING,
    isRequired: false,
    isWriteOnly: true,
    remark: 'It fills the route, and the server does not return it.',
  }
  plan.fields.push(added)
  return added
}
