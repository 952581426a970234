import {
  type DataType,
  type Field,
  fieldNamed,
  fieldsOf,
  jsonTypeOf,
  NULL,
  scalarOf,
  UNKNOWN,
  unionOf,
  variantsOf,
} from '../schemas/data-type.js'
import type { CollectionPlan } from './plan.js'
import type { Resource } from './resources.js'

/** drf-spectacular and drf-yasg both name a list's operation after the view's `list` action. */
export function isDjangoResource({ route, itemRoute = route }: Resource): boolean {
  return route.path.endsWith('/') && itemRoute.path.endsWith('/') && /_list(_\d+)?$/.test(route.get?.id ?? '')
}

/**
 * A create with a file is sent as a form, in which Django REST Framework takes a missing boolean for an unticked
 * checkbox, and ignores the model's default. The document does not give that default, so the app has to give a value.
 */
export function requireFormBooleans({ isDjango, resource, files, fields, todos }: CollectionPlan): void {
  if (!isDjango || files.every(({ upload }) => upload)) return
  const created = fieldsOf(resource.route.post?.body)
  const reason = 'in a create with a file, Django ignores the default of a boolean that is left out.'
  for (const field of fields) {
    if (field.isServerField || jsonTypeOf(field.type) !== 'boolean' || !fieldNamed(created, field.name)) continue
    // A pull would skip every row that lacks a required field.
    if (field.isDetail || field.isWriteOnly) {
      todos.push(`Give "${field.name}" in every create: ${reason}`)
    } else if (!field.isRequired) {
      field.isRequired = true
      field.remark = [field.remark, `Required, because ${reason}`].filter(Boolean).join(' ')
    }
  }
}

/**
 * drf-spectacular and drf-yasg give a wrong type to some fields, and a pull would skip each row that does not match it.
 * This changes the nested types in place, so it runs only after every collection has taken its fields from them.
 */
export function correctDjangoTypes(plans: CollectionPlan[]): void {
  const rowFields = plans
    .filter((plan) => plan.isDjango)
    .flatMap(({ fields, id }) => fields.filter(({ name }) => name !== id.name))
  for (const field of rowFields) correctType(field)

  const nested = new Set<DataType>(rowFields.flatMap(({ type }) => variantsOf(type)))
  for (const type of nested) {
    const fields = type.kind === 'object' ? type.fields.filter(({ name }) => name !== 'id') : []
    for (const field of fields) {
      correctType(field)
      // A read-only relation or computed value may be null, but the document says so only for a model's own fields.
      if (field.isReadOnly && !scalarOf(field.type)?.format) field.type = unionOf([field.type, NULL])
    }
    const inner = 'element' in type ? [type.element] : fields.map((field) => field.type)
    for (const each of inner.flatMap(variantsOf)) nested.add(each)
  }
}

function correctType(field: Field): void {
  const scalar = scalarOf(field.type)
  if (field.isReadOnly && scalar?.kind === 'string' && !scalar.format && !scalar.hasMaxLength) {
    field.type = UNKNOWN
    field.remark = 'The document says "string", as it does for any computed field without a type hint.'
  }
  // A JSONField is described as an object, and may hold any value.
  if (variantsOf(field.type).some((type) => type.kind === 'record' && type.element === UNKNOWN)) field.type = UNKNOWN
}
