import { type Field, fieldNamed, fieldsOf, isDeclarable } from '../schemas/data-type.js'
import { isDjangoResource, requireFormBooleans } from './django.js'
import { withoutEnvelope } from './envelopes.js'
import { planFiles } from './files.js'
import { findIdField } from './id-field.js'
import { untypeLargeFields } from './large-fields.js'
import { planNesting } from './nesting.js'
import { findPaging } from './paging.js'
import type { CollectionPlan } from './plan.js'
import type { Resource } from './resources.js'
import { returnedFields, rowFields } from './row-fields.js'

/** Plans everything of a collection except its references. The result is `undefined` if its rows have no id. */
export function planCollection(resource: Resource): CollectionPlan | undefined {
  const returned = returnedFields(resource)
  const id = findIdField(resource, returned)
  if (!id) return undefined

  const { route, itemRoute, update, listed, noun } = resource
  const [bodyKey] = withoutEnvelope((route.post ?? update?.operation)?.body, noun, true)?.keys ?? []
  const plan: CollectionPlan = {
    resource,
    path: route.path,
    isDjango: isDjangoResource(resource),
    id: id.field,
    fields: rowFields(resource, returned),
    bodyKey,
    files: [],
    refs: [],
    todos: [],
  }

  if (id.isGuess) {
    plan.todos.push(
      `The document does not say which field stands in ${itemRoute?.path}. Make sure that it is "${id.field.name}", or set idField: a wrong one sends writes to another row.`,
    )
  }
  if (listed) planList(plan)
  leaveIdToServer(plan)
  planFiles(plan, returned)
  planNesting(plan)
  untypeLargeFields(plan)
  requireFormBooleans(plan)
  checkBodies(plan)
  checkPut(plan, returned)
  for (const { name } of plan.fields.filter((field) => !isDeclarable(field))) {
    plan.todos.push(
      `The field "${name}" is left out, because every JavaScript object inherits that name. Rename it in fromServer and toServer.`,
    )
  }
  plan.fields = plan.fields.filter(isDeclarable)
  return plan
}

function planList(plan: CollectionPlan): void {
  const list = plan.resource.route.get
  const paging = list && findPaging(list)
  if (paging === 'unknown')
    plan.todos.push('The list seems to have pages, but the document does not say how to get the next. Set paging.')
  else plan.paging = paging
  if (plan.paging?.kind === 'numberedPaging' && plan.paging.first === 'unknown') {
    plan.todos.push(
      'The document does not say whether the first page is 0 or 1. If it is 0, a pull misses that page until you add first: 0 to numberedPaging. The probe command below finds out.',
    )
  }

  const pagingNames: unknown[] = Object.values(plan.paging ?? {})
  const needed =
    list?.parameters.filter(
      ({ place, isRequired, name }) => place === 'query' && isRequired && !pagingNames.includes(name),
    ) ?? []
  if (needed.length > 0)
    plan.todos.push(`The list needs ${needed.map(({ name }) => `"${name}"`).join(' and ')} in the params of each pull.`)
}

/** Many documents use one schema for requests and responses, so an `id` in a body does not show that a client may set it. */
function leaveIdToServer({ fields, id, resource }: CollectionPlan): void {
  const field = fieldNamed(fields, id.name)
  if (!field || field.isServerField || !resource.route.post || !/^_?id$/i.test(id.name)) return
  if (field.isRequired) field.remark = 'The document requires it in a create. If the server does too, give one.'
  else Object.assign(field, { isServerField: true, remark: undefined })
  field.isRequired = false
}

/** A PUT sends the row as it was read, with the user's changes. So it lacks any field that no read returns. */
function checkPut({ resource: { update, noun }, fields, todos }: CollectionPlan, returned: Field[]): void {
  if (update?.method !== 'PUT') return
  for (const { name, isReadOnly } of fieldsOf(withoutEnvelope(update.operation.body, noun, true)?.type)) {
    // A file is no longer among `fields`.
    if (isReadOnly || fieldNamed(returned, name) || !fieldNamed(fields, name)) continue
    todos.push(
      `The PUT takes "${name}", but no read returns it, so an update that does not set it leaves it out. If the server then clears it or refuses, add it to the body in the request option.`,
    )
  }
}

function checkBodies({ resource: { route, update }, files, todos }: CollectionPlan): void {
  const takesNoJson = [route.post, update?.operation].some(
    (write) => write && write.mediaTypes.length > 0 && !write.mediaTypes.some((type) => /json|\*/.test(type)),
  )
  if (!takesNoJson) return
  todos.push(
    `The document lists no JSON body for a write, but holdfast sends JSON${files.length > 0 ? ' unless the write has a file' : ''}.`,
  )
}
