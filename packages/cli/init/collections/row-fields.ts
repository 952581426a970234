import {
  type DataType,
  elementOf,
  type Field,
  fieldNamed,
  fieldsOf,
  jsonTypeOf,
  nullableLike,
  scalarOf,
  unionOf,
} from '../schemas/data-type.js'
import { withoutEnvelope } from './envelopes.js'
import type { RowField } from './plan.js'
import type { Resource } from './resources.js'

/** The fields that the server returns for a row, alone or in the list. */
export function returnedFields({ item, listed }: Resource): RowField[] {
  const [alone, inList] = [item, listed].map((each) => fieldsOf(each?.type).filter((field) => !field.isWriteOnly)) as [
    Field[],
    Field[],
  ]
  if (!item || !listed) return [...alone, ...inList]

  const fields = alone.map((field): RowField => {
    const summary = fieldNamed(inList, field.name)
    if (!summary) return { ...field, isRequired: false, isDetail: true }
    return { ...field, type: either(field.type, summary.type), isRequired: field.isRequired && summary.isRequired }
  })
  return [
    ...fields,
    ...inList.filter(({ name }) => !fieldNamed(alone, name)).map((field) => ({ ...field, isRequired: false })),
  ]
}

/**
 * The fields of the row's one schema, which must fit both what the server returns and what the app creates. So a field
 * is required only if a create needs it and every response has it.
 */
export function rowFields(resource: Resource, returned: RowField[]): RowField[] {
  const { route, update, noun } = resource
  if (!route.post && !update) return returned
  const [created, updated] = [route.post, update?.operation].map((operation) => {
    const body = withoutEnvelope(operation?.body, noun, true)
    // If the document does not describe a body, it is taken to have the row's own fields.
    return (body ? fieldsOf(body.type) : operation ? returned : []).filter((field) => !field.isReadOnly)
  }) as [Field[], Field[]]
  const written = [...created, ...updated.filter(({ name }) => !fieldNamed(created, name))]

  // Some generators never mark a field of a response as required.
  const isAlwaysReturned = (field: RowField): boolean =>
    !field.isDetail && (field.isRequired || !returned.some((each) => each.isRequired))

  const fields = returned.map((field): RowField => {
    const input = fieldNamed(written, field.name)
    if (!input) return { ...field, isRequired: false, isServerField: true }
    const inCreate = fieldNamed(created, field.name)
    const isRequired = route.post ? !!inCreate?.isRequired && isAlwaysReturned(field) : field.isRequired
    const type = (isRequired && field.declaredType) || field.type
    const remark = route.post && update && remarkOnWrites(inCreate, fieldNamed(updated, field.name))
    const description = field.description ?? input.description
    return {
      ...field,
      isReadOnly: false,
      isRequired,
      description,
      remark,
      ...readAndWritten(type, input.type, resource),
    }
  })
  const inputs = written.filter(({ name }) => !fieldNamed(returned, name))
  return [
    ...fields,
    ...inputs.map((field) => ({
      ...field,
      isRequired: false,
      isWriteOnly: true,
      remark: 'The server takes it, but does not return it.',
    })),
  ]
}

function remarkOnWrites(inCreate: Field | undefined, inUpdate: Field | undefined): string | undefined {
  if (!inCreate) return 'Only an update can set it.'
  return inUpdate ? undefined : 'Only a create can set it.'
}

/** The type of a field that the server returns as `read`, and takes in a write as `written`. */
function readAndWritten(
  read: DataType,
  written: DataType,
  { update }: Resource,
): Pick<RowField, 'type' | 'expanded' | 'remark'> {
  const [readElement, writtenElement] = [elementOf(read), elementOf(written)]
  const isMany = readElement !== undefined && writtenElement !== undefined
  const [one, oneWritten] = isMany ? [readElement, writtenElement] : [read, written]
  if (jsonTypeOf(one) === jsonTypeOf(oneWritten)) return { type: either(read, written) }

  // A PUT sends the server's copy back as it came, so it would send the related row in place of its id.
  const id = fieldNamed(fieldsOf(one), 'id')
  if (id && scalarOf(oneWritten) && jsonTypeOf(id.type) === jsonTypeOf(oneWritten) && update?.method !== 'PUT') {
    return { type: nullableLike(written, read), expanded: isMany ? 'many' : 'one' }
  }
  return { type: unionOf([read, written]), remark: 'The server returns the first type, and takes the second.' }
}

/** A type for the values of both. It is `first` itself if that allows both, so that a named schema keeps its name. */
function either(first: DataType, second: DataType, depth = 0): DataType {
  if (first === second) return first
  if (jsonTypeOf(first) !== jsonTypeOf(second)) return unionOf([first, second])
  return nullableLike((depth < 4 && combined(first, second, depth + 1)) || first, first, second)
}

/** Combines two arrays or two objects. The result is `undefined` if `first` already allows what `second` does. */
function combined(first: DataType, second: DataType, depth: number): DataType | undefined {
  const [element, otherElement] = [elementOf(first), elementOf(second)]
  if (element && otherElement) {
    const both = either(element, otherElement, depth)
    return both === element ? undefined : { kind: 'array', element: both }
  }

  const [own, others] = [fieldsOf(first), fieldsOf(second)]
  const fields = own.map((field) => {
    const other = fieldNamed(others, field.name)
    const type = other ? either(field.type, other.type, depth) : field.type
    const isRequired = field.isRequired && (!!field.isReadOnly || !!other?.isRequired)
    return type === field.type && isRequired === field.isRequired ? field : { ...field, type, isRequired }
  })
  const added = others.filter(({ name }) => !fieldNamed(own, name)).map((field) => ({ ...field, isRequired: false }))
  const isSame = added.length === 0 && fields.every((field, index) => field === own[index])
  return isSame || own.length === 0 ? undefined : { kind: 'object', fields: [...fields, ...added] }
}
