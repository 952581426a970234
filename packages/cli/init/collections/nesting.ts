import { camelCase, normalized, singular, takeName, wordsOf } from '../names.js'
import { jsonTypeOf, STRING, scalarOf } from '../schemas/data-type.js'
import { isPlaceholder, renamePlaceholders, segmentsOf } from './paths.js'
import type { CollectionPlan, RowField } from './plan.js'

/** In /projects/{id}/tasks, such a parameter is the project's, although a task may have a field of the same name. */
const GENERIC_NAMES = ['id', 'pk', 'uuid', 'slug', 'key', 'code', 'name', 'number', 'index']
/** The names that `rest()` accepts in a placeholder. */
const PLACEHOLDER_NAME = /^[\p{L}\p{N}_$-]+$/u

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
  plan.todos.push(
    `The server's rows lack ${names}, so they can be listed and created, but not updated or deleted. Set such a field in fromServer, or make it part of the base URL by adding /${base} to --base.`,
  )
}

/** The row's field for the parameter that follows the segment `parent`. It is added if the row has none. */
function fieldFor(plan: CollectionPlan, parameter: string, parent: string): RowField {
  const { get, post } = plan.resource.route
  const type = (get ?? post)?.parameters.find(({ name, place }) => name === parameter && place === 'path')?.type
  const wanted = qualifiedName(parameter, parent)
  const field = findField(plan, wanted, jsonTypeOf(type) === 'number')
  if (field) {
    // A create needs the field for its route, even if the body does not have it.
    const isRequired = !field.isWriteOnly && !field.isDetail
    return post
      ? Object.assign(field, { isServerField: false, isReadOnly: false, isRequired, remark: undefined })
      : field
  }

  const taken = new Set(['id', ...Object.getOwnPropertyNames(Object.prototype), ...plan.fields.map(({ name }) => name)])
  const added = {
    name: takeName(taken, [
      /^\w+$/.test(wanted) ? wanted : camelCase(wanted) || 'parent',
      camelCase(`${wanted} in route`),
    ]),
    type: scalarOf(type) ?? STRING,
    isRequired: false,
    isWriteOnly: true,
    remark: 'It fills the route, and the server does not return it.',
  }
  plan.fields.push(added)
  return added
}

/** Turns the {id} of /projects/{id}/tasks into `projectId`. */
function qualifiedName(parameter: string, parent: string): string {
  if (!GENERIC_NAMES.includes(normalized(parameter))) return parameter
  const thing = (!isPlaceholder(parent) && singular(parent)) || 'parent'
  return camelCase(`${thing} ${parameter.replace(/^pk$/, 'id')}`)
}

/** {project_pk} is the field `project`, `project_id` or `projectId`. So is {project} if it is a number, and not a name. */
function findField({ fields, id }: CollectionPlan, wanted: string, isNumber: boolean): RowField | undefined {
  const stemOf = (name: string): string =>
    wordsOf(name)
      .join(' ')
      .replace(/ (id|pk)$/, '')
  const holdsId = isNumber || ['id', 'pk'].includes(wordsOf(wanted).at(-1) ?? '')
  const usable = fields.filter(({ name, type }) => scalarOf(type) && name !== id.name && PLACEHOLDER_NAME.test(name))
  return (
    usable.find(({ name }) => normalized(name) === normalized(wanted)) ??
    usable.find(({ name }) => holdsId && stemOf(name) === stemOf(wanted))
  )
}
