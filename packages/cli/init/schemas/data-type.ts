/** A schema of the document, reduced to what the generated code can say. */
export type DataType =
  | { kind: 'unknown' | 'null' | 'boolean' }
  | ScalarType
  | { kind: 'enum'; values: (string | number | boolean)[] }
  | { kind: 'array' | 'record'; element: DataType }
  | ObjectType
  | { kind: 'union'; members: DataType[] }
  | NamedType

interface ScalarType {
  kind: 'string' | 'number' | 'integer'
  format?: string
  hasMaxLength?: boolean
}

export interface ObjectType {
  kind: 'object'
  fields: Field[]
  /** It may have further fields, which must be kept. */
  isOpen?: boolean
}

/** The target of a `$ref`. It is read on first use, so a schema can contain itself. */
export interface NamedType {
  kind: 'named'
  name: string
  definition(): DataType
}

export interface Field {
  name: string
  type: DataType
  /** The type as the document gives it, where `type` also allows a null that the document does not mention. */
  declaredType?: DataType
  isRequired: boolean
  isReadOnly?: boolean
  isWriteOnly?: boolean
  description?: string
  /** What the command has to say about the field, in the comment above it. */
  remark?: string
}

export const UNKNOWN: DataType = { kind: 'unknown' }
export const NULL: DataType = { kind: 'null' }
export const STRING: DataType = { kind: 'string' }

export function unionOf(types: DataType[]): DataType {
  const members = [...new Set(types.flatMap((type) => (type.kind === 'union' ? type.members : [type])))]
  if (members.length === 0 || members.includes(UNKNOWN)) return UNKNOWN
  return members.length === 1 ? (members[0] as DataType) : { kind: 'union', members }
}

/** The type, and every type that it stands for through names and unions. */
export function expand(type: DataType): Set<DataType> {
  const found = new Set([type])
  for (const each of found) {
    if (each.kind === 'named') found.add(each.definition())
    if (each.kind === 'union') for (const member of each.members) found.add(member)
  }
  return found
}

/** What a value of this type can be, other than null. */
export function variantsOf(type: DataType | undefined): DataType[] {
  return [...(type ? expand(type) : [])].filter(({ kind }) => kind !== 'named' && kind !== 'union' && kind !== 'null')
}

/** `type`, which also allows null if one of the `others` does. */
export function nullableLike(type: DataType, ...others: DataType[]): DataType {
  const isNullable = (each: DataType): boolean => expand(each).has(NULL)
  return others.some(isNullable) && !isNullable(type) ? unionOf([type, NULL]) : type
}

/** The type of the elements, if every value of this type is an array. */
export function elementOf(type: DataType | undefined): DataType | undefined {
  const elements = variantsOf(type).map((each) => (each.kind === 'array' ? each.element : undefined))
  return elements.length > 0 && elements.every((each) => each !== undefined) ? unionOf(elements) : undefined
}

/** The string or number type, if every value of this type has that one. */
export function scalarOf(type: DataType | undefined): ScalarType | undefined {
  const [only, ...others] = variantsOf(type)
  const isScalar = only?.kind === 'string' || only?.kind === 'number' || only?.kind === 'integer'
  return isScalar && others.length === 0 ? only : undefined
}

/** The fields of an object. For a choice of objects, these are the fields of all, required only where all require them. */
export function fieldsOf(type: DataType | undefined): Field[] {
  const objects = variantsOf(type).filter((each) => each.kind === 'object')
  const byName = new Map<string, Field[]>()
  for (const field of objects.flatMap(({ fields }) => fields))
    byName.set(field.name, [...(byName.get(field.name) ?? []), field])

  return [...byName.values()].map((versions) => ({
    ...(versions[0] as Field),
    type: unionOf(versions.map((field) => field.type)),
    isRequired: versions.length === objects.length && versions.every((field) => field.isRequired),
  }))
}

export function fieldNamed<F extends Field>(fields: F[], name: string): F | undefined {
  return fields.find((field) => field.name === name)
}

/** The JSON types of the values, other than null, as one text that can be compared: 'number', or 'object string'. */
export function jsonTypeOf(type: DataType | undefined): string {
  const names = variantsOf(type).flatMap((each): string[] => {
    if (each.kind === 'enum') return each.values.map((value) => typeof value)
    return [{ integer: 'number', record: 'object' }[each.kind as string] ?? each.kind]
  })
  return [...new Set(names)].sort().join(' ')
}

/**
 * Whether a schema can have this field. An optional `constructor`, for example, cannot be declared: in a value that
 * lacks it, the schema library would find the one that every object inherits.
 */
export function isDeclarable({ name, isRequired, isReadOnly, isWriteOnly }: Field): boolean {
  return name !== '__proto__' && (!(name in Object.prototype) || (isRequired && !isReadOnly && !isWriteOnly))
}
