import { scalarOf, UNKNOWN, variantsOf } from '../schemas/data-type.js'
import type { RowField } from './plan.js'
import type { Resource } from './resources.js'

/** drf-spectacular and drf-yasg both name a list's operation after the view's `list` action. */
export function isDjangoResource({ route, itemRoute = route }: Resource): boolean {
  return route.path.endsWith('/') && itemRoute.path.endsWith('/') && /_list(_\d+)?$/.test(route.get?.id ?? '')
}

/** Those generators give a wrong type to two kinds of field, and a pull would skip each row that does not match it. */
export function withTrueDjangoType(field: RowField): RowField {
  const scalar = scalarOf(field.type)
  if (field.isReadOnly && scalar?.kind === 'string' && !scalar.format && !scalar.hasMaxLength) {
    return {
      ...field,
      type: UNKNOWN,
      remark: 'The document says "string", as it does for any computed field without a type hint.',
    }
  }
  const isJsonField = variantsOf(field.type).some((type) => type.kind === 'record' && type.element === UNKNOWN)
  return isJsonField ? { ...field, type: UNKNOWN } : field
}
