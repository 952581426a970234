import { isPluralOf, normalized } from '../names.js'
import { type DataType, elementOf, type Field, fieldsOf } from '../schemas/data-type.js'

/** A row's type, and the keys that lead from a body to the row or to the array of rows. */
export interface Wrapped {
  type: DataType
  keys: string[]
}

const LIST_KEYS = [
  'results',
  'data',
  'items',
  'records',
  'rows',
  'content',
  'value',
  'entries',
  'docs',
  'hydramember',
  'member',
]
const ITEM_KEYS = ['data', 'item', 'result']

const isRowArray = ({ type }: Field): boolean => fieldsOf(elementOf(type)).length > 0
const hasId = (fields: Field[]): boolean => fields.some(({ name }) => normalized(name) === 'id' && name !== '@id')

/** Finds the array of rows in a list's response: the body itself, one of its fields, or a field of a field. */
export function findList(body: DataType | undefined, noun: string, hasItemRoute: boolean): Wrapped | undefined {
  const element = elementOf(body)
  if (element) return fieldsOf(element).length > 0 ? { type: element, keys: [] } : undefined

  const fields = fieldsOf(body)
  // A single thing, such as /profile, may hold arrays too.
  if (hasId(fields) && !hasItemRoute) return undefined
  const arrays = [
    ...fields.filter(isRowArray).map((field) => ({ field, keys: [field.name] })),
    ...fields.flatMap((outer) =>
      fieldsOf(outer.type)
        .filter(isRowArray)
        .map((field) => ({ field, keys: [outer.name, field.name] })),
    ),
  ]
  const found =
    arrays.find(({ field }) => LIST_KEYS.includes(normalized(field.name)) || isPluralOf(noun, field.name)) ??
    (hasItemRoute && arrays.length === 1 ? arrays[0] : undefined)
  return found && { type: elementOf(found.field.type) as DataType, keys: found.keys }
}

/** Finds the row in a request or response for one row, which may be wrapped as `{ data: row }` or `{ task: row }`. */
export function withoutEnvelope(body: DataType | undefined, noun: string, isRequest = false): Wrapped | undefined {
  const fields = fieldsOf(body)
  if (!body || fields.length === 0) return undefined
  const wrapper = fields.find(({ name }) => ITEM_KEYS.includes(name) || isPluralOf(noun, name))
  const inner = fieldsOf(wrapper?.type)
  // A row may itself have a field named `data`. A response's envelope has no id, and a request's has no other field.
  const isEnvelope = inner.length > 0 && (fields.length === 1 || (!isRequest && !hasId(fields) && hasId(inner)))
  return wrapper && isEnvelope ? { type: wrapper.type, keys: [wrapper.name] } : { type: body, keys: [] }
}
