import { unescape as percentDecode } from 'node:querystring'
import type { ApiDocument } from '../document/api-document.js'
import { asArray, asNode, asText, isNode, type JsonNode } from '../document/json.js'
import { tooDeep } from '../document/parse.js'
import { LIMITS, limitExceeded } from '../limits.js'
import { type DataType, type Field, type NamedType, NULL, UNKNOWN, unionOf } from './data-type.js'
import { enumOf, scalarTypeOf } from './scalars.js'

/** The keywords that make a schema more than a plain string or number. */
const STRUCTURE = ['properties', 'additionalProperties', 'items', 'oneOf', 'anyOf', 'enum', 'const']

const has = (node: JsonNode, keywords: string[]): boolean => keywords.some((keyword) => node[keyword] !== undefined)
const saysType = (node: JsonNode): boolean => has(node, [...STRUCTURE, 'allOf', '$ref', 'type'])

/** The alternatives of a `oneOf` or an `anyOf`. If one is `true`, which allows every value, there is nothing to choose. */
function choicesOf(node: JsonNode): JsonNode[] {
  const choices = asArray(node.oneOf ?? node.anyOf)
  return choices.includes(true) ? [] : choices.filter(isNode)
}

function isNullable(node: JsonNode): boolean {
  return (
    node.nullable === true ||
    node['x-nullable'] === true ||
    asArray(node.type).some((type) => type === 'null' || type === null)
  )
}

/** Turns the JSON Schemas of a document into `DataType`s. */
export class SchemaReader {
  readonly #document: ApiDocument
  readonly #named = new Map<JsonNode, NamedType>()
  /** The schemas whose reading has begun and not ended, by which a cycle is found. */
  readonly #reading = new Set<JsonNode>()
  #count = 0

  constructor(document: ApiDocument) {
    this.#document = document
  }

  read(node: JsonNode): DataType {
    // A schema that contains itself by another way than a plain `$ref` has no name by which the code could refer to it.
    if (this.#reading.has(node)) return UNKNOWN
    if (this.#reading.add(node).size > LIMITS.depth) throw tooDeep()
    const type = this.#readAlias(node) ?? this.#readParts(this.#partsOf([node]))
    this.#reading.delete(node)
    return isNullable(node) ? unionOf([type, NULL]) : type
  }

  /** Reads a schema that only points to one other, with `$ref` or with an `allOf` that adds no more than a description. */
  #readAlias(node: JsonNode): DataType | undefined {
    if (has(node, STRUCTURE) || asArray(node.required).length > 0) return undefined
    const target = this.#document.target(node)
    const parts = asArray(node.allOf)
      .map(asNode)
      .filter((part) => saysType(part) || has(part, ['required']) || isNullable(part))
    if (!target) return parts.length === 1 ? this.read(parts[0] as JsonNode) : undefined
    if (parts.length > 0) return undefined
    if (!has(target, [...STRUCTURE, 'allOf'])) return this.read(target)

    let definition: DataType | undefined
    const name = percentDecode(
      String(node.$ref)
        .replace(/\?[^#]*/, '')
        .split('/')
        .at(-1) ?? '',
    ).replace(/\.(json|ya?ml)#?$/i, '')
    const named = this.#named.get(target) ?? {
      kind: 'named',
      name,
      definition: () => (definition ??= this.read(target)),
    }
    this.#named.set(target, named)
    return named
  }

  /** These schemas, and all others that a value must match as well, by `$ref` or `allOf`. The inherited ones come first. */
  #partsOf(nodes: JsonNode[]): JsonNode[] {
    const seen = new Set<JsonNode>()
    const visit = (node: JsonNode | undefined, depth: number): JsonNode[] => {
      if (!node || seen.has(node)) return []
      if (depth > LIMITS.depth) throw tooDeep()
      if (++this.#count > LIMITS.schemas)
        throw limitExceeded(`The document expands to more than ${LIMITS.schemas} schemas.`)
      seen.add(node)
      const inherited = [this.#document.target(node), ...asArray(node.allOf).map(asNode)]
      return [...inherited.flatMap((each) => visit(each, depth + 1)), node]
    }
    return nodes.flatMap((node) => visit(node, 0))
  }

  #readParts(parts: JsonNode[]): DataType {
    // A choice has been made if one of its alternatives is among the parts, as for a subtype that inherits from a `oneOf`.
    const isChosen = (choice: JsonNode): boolean =>
      parts.includes(choice) || parts.includes(this.#document.resolve(choice))
    const choices = parts.map(choicesOf).find((each) => each.length > 0 && !each.some(isChosen))
    if (choices) {
      const standsAlone = (choice: JsonNode): boolean =>
        saysType(choice) && !parts.some((part) => has(part, ['properties', 'items']))
      return unionOf(
        choices.map((choice) =>
          standsAlone(choice) ? this.read(choice) : this.#readParts(this.#partsOf([...parts, choice])),
        ),
      )
    }

    // Where parts disagree, the last is the most specific.
    const schema: JsonNode = Object.fromEntries(parts.flatMap((part) => Object.entries(part)))
    const implied = has(schema, ['properties', 'additionalProperties']) ? 'object' : schema.items ? 'array' : 'any'
    const types = [schema.type ?? implied].flat().map((type) => (asText(type) ?? 'null').toLowerCase())
    return enumOf(schema) ?? unionOf(types.map((type) => this.#readType(type, schema, parts)))
  }

  #readType(type: string, schema: JsonNode, parts: JsonNode[]): DataType {
    // The elements of a tuple have different types.
    if (type === 'array')
      return { kind: 'array', element: schema.prefixItems ? UNKNOWN : this.read(asNode(schema.items)) }
    if (type !== 'object') return scalarTypeOf(type, schema)

    const fields = this.#readFields(parts)
    const { additionalProperties: others } = schema
    if (fields.length === 0) return { kind: 'record', element: this.read(asNode(others)) }
    return { kind: 'object', fields, isOpen: others === true || isNode(others) || has(schema, ['patternProperties']) }
  }

  #readFields(parts: JsonNode[]): Field[] {
    const required = new Set(
      parts.flatMap((part) => asArray(part.required)).map((name) => (typeof name === 'number' ? String(name) : name)),
    )
    const declarations = new Map<string, JsonNode[]>()
    for (const [name, node] of parts.flatMap((part) => Object.entries(asNode(part.properties)))) {
      declarations.set(name, [...(declarations.get(name) ?? []), asNode(node)])
    }

    if (declarations.size > LIMITS.fields) throw limitExceeded(`A schema has more than ${LIMITS.fields} fields.`)

    return Array.from(declarations, ([name, nodes]) => {
      const annotated = this.#partsOf(nodes)
      const isReadOnly = annotated.some((node) => node.readOnly === true)
      const isWriteOnly = annotated.some((node) => node.writeOnly === true)
      const isRequired = required.has(name)
      const description = nodes.map((node) => asText(node.description)).findLast(Boolean)
      const own = this.read(nodes.findLast(saysType) ?? {})
      const type = nodes.some(isNullable) ? unionOf([own, NULL]) : own
      const field = { name, type, isRequired, isReadOnly, isWriteOnly, description }
      // Swagger 2 has no standard way to allow null, and servers send it for the fields that they do not require.
      return this.#document.isSwagger2 && !isRequired
        ? { ...field, type: unionOf([type, NULL]), declaredType: type }
        : field
    })
  }
}
