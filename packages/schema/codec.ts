import * as ArrayFormatter from '@effect/schema/ArrayFormatter'
import type { AST } from '@effect/schema/AST'
import type { ParseError } from '@effect/schema/ParseResult'
import * as Schema from '@effect/schema/Schema'
import type { StandardSchemaV1 } from '@standard-schema/spec'
import * as Either from 'effect/Either'
import * as Option from 'effect/Option'
import { HoldfastError } from 'holdfast'

/** A Standard Schema that also works in the other direction, from a row to its JSON. */
export interface Codec<T, Encoded> extends StandardSchemaV1<Encoded, T> {
  toJson(data: T): Encoded
  /** The JSON of the value of one field or dotted path, for comparing in a query. */
  fieldToJson(field: string, value: unknown): unknown
  /** The other direction, for the values in an aggregate. */
  fieldFromJson?(field: string, json: unknown): unknown
  /** Whether a row's JSON can have a value at this path. */
  hasPath?(steps: string[]): boolean
}

/** Makes an @effect/schema usable in a collection, in both directions, so a Date survives storage and sending. */
export function codec<T, Encoded>(schema: Schema.Schema<T, Encoded>): Codec<T, Encoded> {
  const decode = Schema.decodeUnknownEither(schema)
  const encode = Schema.encodeUnknownEither(schema)

  return {
    '~standard': {
      version: 1,
      vendor: 'holdfast',
      validate: (input) =>
        Either.match(decode(input), {
          onLeft: (error) => ({ issues: ArrayFormatter.formatErrorSync(error) }),
          onRight: (value) => ({ value }),
        }),
    },
    toJson: (data) => Either.getOrThrowWith(encode(withDefaults(schema.ast, data)), invalidData),
    hasPath: (steps) => hasPath(schema.ast, steps),
    fieldToJson(field, value) {
      const type = fieldType(schema.ast, field)
      // A bound of a range need not be a valid value itself.
      return type ? Option.getOrElse(Schema.encodeUnknownOption(Schema.make(type))(value), () => value) : value
    },
    fieldFromJson(field, json) {
      const type = fieldType(schema.ast, field)
      return type ? Option.getOrElse(Schema.decodeUnknownOption(Schema.make(type))(json), () => json) : json
    },
  }
}

function invalidData(error: ParseError): HoldfastError {
  const issues = ArrayFormatter.formatErrorSync(error).map(({ path, message }) => `${path.join('.')}: ${message}`)
  return new HoldfastError('invalid-data', issues.join('; '))
}

/** Effect applies defaults only when decoding, but a new row lacks its server fields and must still encode. */
function withDefaults(ast: AST, data: unknown): unknown {
  if (ast._tag === 'Refinement') return withDefaults(ast.from, data)
  if (ast._tag !== 'Transformation' || typeof data !== 'object') return data
  if (ast.transformation._tag !== 'TypeLiteralTransformation') return data

  const filled: Record<PropertyKey, unknown> = { ...data }
  for (const { to, decode } of ast.transformation.propertySignatureTransformations) {
    const fallback = decode(Option.none())
    if (filled[to] === undefined && Option.isSome(fallback)) filled[to] = fallback.value
  }
  return filled
}

/** The schema of a field, or of the value at a dotted path. A field of exactly that name wins. */
function fieldType(ast: AST, field: string): AST | undefined {
  return (
    childType(ast, field) ??
    field.split('.').reduce<AST | undefined>((type, step) => type && childType(type, step), ast)
  )
}

function childType(ast: AST, step: string): AST | undefined {
  switch (ast._tag) {
    case 'Refinement':
    case 'Transformation':
      return childType(ast.from, step)
    case 'Suspend':
      return childType(ast.f(), step)
    case 'Union':
      return ast.types.map((type) => childType(type, step)).find(Boolean)
    case 'TupleType':
      return step === '*' ? ast.rest[0]?.type : undefined
    case 'TypeLiteral':
      return (
        ast.propertySignatures.find(({ name }) => name === step) ??
        (step.includes('.') ? undefined : ast.indexSignatures[0])
      )?.type
    default:
      return undefined
  }
}

/** Follows a path through the schema's encoded side, which is the row's JSON. '*' steps into every element or value. */
function hasPath(ast: AST, steps: string[]): boolean {
  const [step, ...rest] = steps
  if (step === undefined) return true
  const leadsOn = ({ type }: { type: AST }): boolean => hasPath(type, rest)
  switch (ast._tag) {
    case 'Refinement':
    case 'Transformation':
      return hasPath(ast.from, steps)
    case 'Suspend':
      return hasPath(ast.f(), steps)
    case 'Union':
      return ast.types.some((type) => hasPath(type, steps))
    case 'TupleType':
      return step === '*' && [...ast.elements, ...ast.rest].some(leadsOn)
    case 'TypeLiteral':
      return [
        ...ast.propertySignatures.filter(({ name }) => name === step || step === '*'),
        ...ast.indexSignatures,
      ].some(leadsOn)
    default:
      return ['AnyKeyword', 'UnknownKeyword', 'ObjectKeyword', 'Declaration'].includes(ast._tag)
  }
}
