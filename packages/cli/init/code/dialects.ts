import { literal } from '../../source-text.js'
import type { SchemaLibrary } from '../options.js'
import { list } from './syntax.js'

/** How one schema library spells each kind of schema. The arguments are code, except for an enum's values. */
export interface Dialect {
  importLine: string
  plain: Record<'unknown' | 'null' | 'boolean' | 'string' | 'number' | 'integer', string>
  /** What stands before a field or an array in the types that the library infers. */
  readonly: string
  enum(values: (string | number | boolean)[]): string
  array(element: string): string
  record(element: string): string
  object(fields: string, isOpen: boolean): string
  union(members: string[]): string
  nullable(schema: string): string
  optional(schema: string): string
  /** Refers to a schema that is declared further down. */
  lazy(name: string): string
  /** The type of the values of the schema with this name. */
  inferredType(name: string): string
  /** The type of a schema whose values have the type with this name. */
  schemaType(name: string): string
  /** What a collection takes as its `schema`. */
  rowSchema(name: string): string
}

const effect: Dialect = {
  importLine: "import { codec, Schema } from 'holdfast/schema'",
  plain: {
    unknown: 'Schema.Unknown',
    null: 'Schema.Null',
    boolean: 'Schema.Boolean',
    string: 'Schema.String',
    number: 'Schema.Number',
    integer: 'Schema.Int',
  },
  readonly: 'readonly ',
  enum: (values) => list('Schema.Literal(', values.map(literal), ')'),
  array: (element) => `Schema.Array(${element})`,
  record: (element) => `Schema.Record({ key: Schema.String, value: ${element} })`,
  object: (fields, isOpen) =>
    isOpen ? list('Schema.Struct(', [fields, effect.record(effect.plain.unknown)], ')') : `Schema.Struct(${fields})`,
  union: (members) => list('Schema.Union(', members, ')'),
  nullable: (schema) => `Schema.NullOr(${schema})`,
  optional: (schema) => `Schema.optional(${schema})`,
  lazy: (name) => `Schema.suspend((): Schema.Schema<${name}> => ${name})`,
  inferredType: (name) => `typeof ${name}.Type`,
  schemaType: (name) => `Schema.Schema<${name}>`,
  rowSchema: (name) => `codec(${name})`,
}

const zod: Dialect = {
  importLine: "import { z } from 'zod'",
  plain: {
    unknown: 'z.unknown()',
    null: 'z.null()',
    boolean: 'z.boolean()',
    string: 'z.string()',
    number: 'z.number()',
    integer: 'z.number().int()',
  },
  readonly: '',
  enum(values) {
    if (values.length > 1 && values.every((value) => typeof value === 'string'))
      return list('z.enum([', values.map(literal), '])')
    const literals = values.map((value) => `z.literal(${literal(value)})`)
    return literals.length > 1 ? zod.union(literals) : literals.join('')
  },
  array: (element) => `z.array(${element})`,
  record: (element) => `z.record(z.string(), ${element})`,
  object: (fields, isOpen) => `z.${isOpen ? 'looseObject' : 'object'}(${fields})`,
  union: (members) => list('z.union([', members, '])'),
  nullable: (schema) => `${schema}.nullable()`,
  optional: (schema) =>
    schema.endsWith('.nullable()') ? schema.replace(/nullable\(\)$/, 'nullish()') : `${schema}.optional()`,
  lazy: (name) => `z.lazy(() => ${name})`,
  inferredType: (name) => `z.infer<typeof ${name}>`,
  schemaType: (name) => `z.ZodType<${name}>`,
  rowSchema: (name) => name,
}

export const DIALECTS: Record<SchemaLibrary, Dialect> = { effect, zod }
