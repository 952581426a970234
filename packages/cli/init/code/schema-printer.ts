import { literal } from '../../source-text.js'
import { pascalCase, takeName } from '../names.js'
import {
  type DataType,
  elementOf,
  type Field,
  isDeclarable,
  type NamedType,
  NULL,
  scalarOf,
} from '../schemas/data-type.js'
import type { Dialect } from './dialects.js'
import { SchemaGraph } from './schema-graph.js'
import { block, docComment, key } from './syntax.js'

/** No schema gets one of these names. The module imports `Schema`, and the others would shadow a global. */
const RESERVED = [
  'Schema',
  'Array',
  'Blob',
  'Boolean',
  'Date',
  'Error',
  'File',
  'Function',
  'Map',
  'Number',
  'Object',
  'Promise',
  'Record',
  'Set',
  'String',
  'Symbol',
]
const MAX_DESCRIPTION = 300

/** A read-only field is missing from what the app creates, and a write-only field from what the server returns. */
const isOptional = (field: Field): boolean => !field.isRequired || !!field.isReadOnly || !!field.isWriteOnly

/** Writes the schemas of the rows, and all the named schemas that they use. */
export class SchemaPrinter {
  readonly #dialect: Dialect
  readonly #graph: SchemaGraph
  readonly #names = new Map<NamedType, string>()
  readonly #declared = new Set<NamedType>()

  constructor(dialect: Dialect, rows: NamedType[]) {
    this.#dialect = dialect
    this.#graph = new SchemaGraph(rows)
    const taken = new Set(RESERVED)
    // The rows get their names first. The same object nested in another row needs a second schema, because its
    // references hold the server's ids and not local keys.
    for (const named of new Set([...rows, ...this.#graph.ordered])) {
      const plain = pascalCase(named.name).replace(/\P{ID_Continue}/gu, '')
      const name = /^\p{ID_Start}/u.test(plain) ? plain : `Item${plain}`
      this.#names.set(named, takeName(taken, [name, rows.includes(named) ? `${name}Row` : `Nested${name}`]))
    }
  }

  nameOf(named: NamedType): string {
    return this.#names.get(named) as string
  }

  /** One piece of code for each schema, which exports the schema and its type under one name. */
  declarations(): string[] {
    return this.#graph.ordered.map((named) => {
      const name = this.nameOf(named)
      const definition = this.#graph.definitionOf(named)
      const schema = this.#schema(definition)
      this.#declared.add(named)
      return this.#graph.isRecursive(named)
        ? `export type ${name} = ${this.#type(definition)}\nexport const ${name}: ${this.#dialect.schemaType(name)} = ${schema}`
        : `export const ${name} = ${schema}\nexport type ${name} = ${this.#dialect.inferredType(name)}`
    })
  }

  #schema(type: DataType): string {
    const dialect = this.#dialect
    switch (type.kind) {
      case 'named':
        return this.#declared.has(type) ? this.nameOf(type) : dialect.lazy(this.nameOf(type))
      case 'enum':
        return dialect.enum(type.values)
      case 'array':
      case 'record':
        return dialect[type.kind](this.#schema(type.element))
      case 'object':
        return dialect.object(
          block(
            '{',
            type.fields.filter(isDeclarable).map((field) => this.#field(field)),
            '}',
          ),
          this.#graph.isOpen(type),
        )
      case 'union': {
        const members = [
          ...new Set(type.members.filter((member) => member !== NULL).map((member) => this.#schema(member))),
        ]
        const schema = members.length === 1 ? members.join('') : dialect.union(members)
        return type.members.includes(NULL) ? dialect.nullable(schema) : schema
      }
      case 'integer':
        // The libraries' integers end at 2^53.
        return type.format?.endsWith('int64') ? dialect.plain.number : dialect.plain.integer
      default:
        return dialect.plain[type.kind]
    }
  }

  #field(field: Field): string {
    const schema = this.#schema(field.type)
    const entry = `${key(field.name)}: ${isOptional(field) ? this.#dialect.optional(schema) : schema}`
    const comment = commentOn(field)
    return comment ? `${docComment(comment)}\n${entry}` : entry
  }

  /** The TypeScript type that the library would infer. */
  #type(type: DataType): string {
    const { readonly } = this.#dialect
    switch (type.kind) {
      case 'named':
        return this.nameOf(type)
      case 'enum':
        return type.values.map(literal).join(' | ')
      case 'array':
        return `${readonly}${['union', 'enum', 'array'].includes(type.element.kind) ? `(${this.#type(type.element)})` : this.#type(type.element)}[]`
      case 'record':
        return `{ ${readonly}[key: string]: ${this.#type(type.element)} }`
      case 'object': {
        const fields = type.fields.filter(isDeclarable).map((field) => {
          const value = this.#type(field.type)
          return `${readonly}${key(field.name)}${isOptional(field) ? `?: ${value} | undefined` : `: ${value}`}`
        })
        return block('{', this.#graph.isOpen(type) ? [...fields, `${readonly}[key: string]: unknown`] : fields, '}', '')
      }
      case 'union':
        return [...new Set(type.members.map((member) => this.#type(member)))].join(' | ')
      default:
        return type.kind === 'integer' ? 'number' : type.kind
    }
  }
}

/** The first paragraph of the description, the format of a string, and the command's own remark. */
function commentOn({ description = '', type, remark }: Field): string {
  const paragraph =
    description
      .slice(0, 2 * MAX_DESCRIPTION)
      .trim()
      .split(/\n\s*\n/)[0]
      ?.replace(/\s+/g, ' ')
      .trim() ?? ''
  const summary = paragraph.length > MAX_DESCRIPTION ? `${paragraph.slice(0, MAX_DESCRIPTION)}…` : paragraph
  const scalar = scalarOf(elementOf(type) ?? type)
  const format = scalar?.kind === 'string' && scalar.format && `Format: ${scalar.format.slice(0, MAX_DESCRIPTION)}.`
  return [summary.replace(/[\p{L}\p{N})]$/u, '$&.'), format, remark].filter(Boolean).join(' ')
}
