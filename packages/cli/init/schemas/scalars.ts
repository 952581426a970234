import { asText, type JsonNode } from '../document/json.js'
import { type DataType, NULL, UNKNOWN, unionOf } from './data-type.js'

/** The type of a schema that is neither an object nor an array. */
export function scalarTypeOf(type: string, schema: JsonNode): DataType {
  if (type === 'null') return NULL
  if (type === 'boolean') return { kind: 'boolean' }
  // Swagger 2, OpenAPI 3.0 and OpenAPI 3.1 each mark a file in their own way.
  const isFile = type === 'file' || (schema.contentMediaType !== undefined && schema.contentEncoding === undefined)
  const format = isFile ? 'binary' : asText(schema.format)?.toLowerCase()
  if (format === 'binary') return { kind: 'string', format }
  if (type !== 'string' && type !== 'number' && type !== 'integer') return UNKNOWN
  return { kind: type, format, hasMaxLength: schema.maxLength !== undefined }
}

/** The type of a schema that lists its values with `enum` or `const`, if they are all plain values. */
export function enumOf(schema: JsonNode): DataType | undefined {
  const listed: unknown = 'const' in schema ? [schema.const] : schema.enum
  if (!Array.isArray(listed) || listed.length === 0) return undefined
  const given = listed.filter((value) => value !== null)
  const isPlain = (value: unknown): boolean =>
    typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)
  if (!given.every(isPlain)) return undefined

  // In YAML without quotes, a string such as 404 or true is read as a number or a boolean.
  const values = [...new Set(schema.type === 'string' ? given.map(String) : given)]
  const members: DataType[] = values.length > 0 ? [{ kind: 'enum', values }] : []
  return unionOf(given.length < listed.length ? [...members, NULL] : members)
}
