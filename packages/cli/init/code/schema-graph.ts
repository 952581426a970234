import { LIMITS, limitExceeded } from '../limits.js'
import {
  type DataType,
  expand,
  isDeclarable,
  type NamedType,
  type ObjectType,
  UNKNOWN,
  variantsOf,
} from '../schemas/data-type.js'

/** The named schemas that the rows need, and how they depend on each other. */
export class SchemaGraph {
  /** Each schema comes after those that it uses, except where they use each other. */
  readonly ordered: NamedType[] = []
  readonly #uses = new Map<NamedType, Set<NamedType>>()
  readonly #ambiguous = new Set<ObjectType>()

  constructor(rows: NamedType[]) {
    for (const row of rows) this.#visit(row)
  }

  /** A schema that is one of its own alternatives says nothing, and checking a value against it would never end. */
  definitionOf(named: NamedType): DataType {
    return expand(named.definition()).has(named) ? UNKNOWN : named.definition()
  }

  /** The compiler cannot infer the type of a schema that contains itself. */
  isRecursive(named: NamedType): boolean {
    const reached = new Set(this.#uses.get(named))
    for (const each of reached) for (const next of this.#uses.get(each) ?? []) reached.add(next)
    return reached.has(named)
  }

  /**
   * Whether the object keeps unknown fields.
   * A union takes its first member that fits, so it could drop another's fields.
   */
  isOpen(object: ObjectType): boolean {
    return !!object.isOpen || this.#ambiguous.has(object)
  }

  #visit(named: NamedType): void {
    if (this.#uses.has(named)) return
    const uses = new Set<NamedType>()
    if (this.#uses.set(named, uses).size > LIMITS.namedSchemas) {
      throw limitExceeded(`The collections need more than ${LIMITS.namedSchemas} named schemas. Pick some with --only.`)
    }
    this.#scan(this.definitionOf(named), uses)
    for (const used of uses) this.#visit(used)
    this.ordered.push(named)
  }

  #scan(type: DataType, uses: Set<NamedType>): void {
    if (type.kind === 'named') uses.add(type)
    if (type.kind === 'array' || type.kind === 'record') this.#scan(type.element, uses)
    if (type.kind === 'object') for (const field of type.fields.filter(isDeclarable)) this.#scan(field.type, uses)
    if (type.kind !== 'union') return
    for (const member of type.members) this.#scan(member, uses)
    this.#markAmbiguous(variantsOf(type), new Set())
  }

  /**
   * Records the objects among these alternatives that one value could fit, and does the same for their fields
   * and elements.
   */
  #markAmbiguous(variants: DataType[], seen: Set<DataType>): void {
    const containers = [...new Set(variants)].filter(({ kind }) => ['object', 'record', 'array'].includes(kind))
    if (containers.length < 2 || containers.every((each) => seen.has(each))) return
    for (const each of containers) seen.add(each)

    this.#markAmbiguous(
      containers.flatMap((each) => ('element' in each ? variantsOf(each.element) : [])),
      seen,
    )
    const objects = containers.filter((each) => each.kind === 'object')
    const hasRecord = containers.some(({ kind }) => kind === 'record')
    if (!hasRecord && (objects.length < 2 || areTagged(objects))) return
    for (const object of objects) this.#ambiguous.add(object)
    const fields = objects.flatMap((object) => object.fields)
    for (const name of new Set(fields.map((field) => field.name))) {
      this.#markAmbiguous(
        fields.filter((field) => field.name === name).flatMap((field) => variantsOf(field.type)),
        seen,
      )
    }
  }
}

/** Whether a required field, such as `type`, has different values in each of the objects. */
function areTagged(objects: ObjectType[]): boolean {
  return (objects[0]?.fields ?? []).some(({ name }) => {
    const tags = objects.map(({ fields }) => {
      const [tag, ...others] = variantsOf(
        fields.find((field) => field.name === name && field.isRequired && !field.isReadOnly)?.type,
      )
      return tag?.kind === 'enum' && others.length === 0 ? tag.values : []
    })
    return tags.every((values) => values.length > 0) && new Set(tags.flat()).size === tags.flat().length
  })
}
