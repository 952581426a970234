import type { StandardJSONSchemaV1 } from '@standard-schema/spec'
import type { RowSchema, Untyped } from './definition.js'
import { EACH } from './paths.js'

/**
 * Returns a test of whether a row can have a value at a path. It says false only if the schema rules the path out. A
 * schema that cannot describe itself, by `hasPath` or as a Standard JSON Schema, allows every path.
 */
export function pathTestOf(schema: RowSchema<unknown>): (steps: string[]) => boolean {
  let described: unknown
  return (steps) => {
    if (schema.hasPath) return schema.hasPath(steps)
    described ??= jsonSchemaOf(schema)
    return allows(described, steps)
  }
}

function jsonSchemaOf(schema: RowSchema<unknown>): unknown {
  // With `toJson`, what is stored is the schema's input.
  const side = schema.toJson ? 'input' : 'output'
  try {
    return (schema as unknown as StandardJSONSchemaV1)['~standard'].jsonSchema[side]({ target: 'draft-2020-12' })
  } catch {
    // The library has no such converter, or the schema has a part that JSON Schema cannot express.
    return true
  }
}

function allows(schema: Untyped, steps: string[]): boolean {
  const [step, ...rest] = steps
  if (schema === false || step === undefined) return schema !== false
  const choices = schema.anyOf ?? schema.oneOf
  if (choices) return choices.some((choice: unknown) => allows(choice, steps))
  const types = [schema.type ?? ['object', 'array']].flat()
  if (step === EACH) return types.includes('object') || (types.includes('array') && allows(schema.items ?? true, rest))
  if (!types.includes('object')) return false
  const isNamed = Object.hasOwn(schema.properties ?? {}, step)
  return allows(
    isNamed ? schema.properties[step] : !!schema.patternProperties || (schema.additionalProperties ?? true),
    rest,
  )
}
