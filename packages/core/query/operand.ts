import {
  EACH,
  HoldfastError,
  isPlainObject,
  type Json,
  type JsonObject,
  type Model,
  type Models,
  modelNamed,
} from '../model/index.js'

/** A place in the rows of one collection. */
export interface Field {
  model: Model
  path: string
  steps: string[]
  /** The schema also allows a field whose name is the whole dotted path. In a row that has one, that field is meant. */
  mayBeOwnField?: boolean
}

/** What a path in a query names. With `via`, it is a field of the rows that this reference leads to. */
export interface Operand extends Field {
  via?: Field
}

const MAX_STEPS = 16

export function refuse({ name }: Model, problem: string): never {
  throw new HoldfastError('invalid-data', `${name}: ${problem}`)
}

export function refuseSize({ name }: Model, problem: string): never {
  throw new HoldfastError('limit-exceeded', `${name}: ${problem}`)
}

/**
 * Whether a query can name this field. SQLite's JSON paths cannot hold quotes, backslashes, control characters or lone
 * surrogates.
 */
export function isQueryableField(field: unknown): field is string {
  return typeof field === 'string' && /^[^"\\\p{Cc}\p{Cs}]+$/u.test(field)
}

export function fieldAt(model: Model, path: string): Field {
  const steps = path.split('.')
  const ownField = { model, path, steps: [path] }
  if (steps.length === 1 || steps.includes('') || steps[0] === EACH) return ownField
  if (steps.length > MAX_STEPS) refuseSize(model, `a path has more than ${MAX_STEPS} steps.`)
  const mayBeOwnField = model.hasPath([path])
  return mayBeOwnField && !model.hasPath(steps) ? ownField : { model, path, steps, mayBeOwnField }
}

/** Reads a path in a query, which may lead through one reference, as 'siteId.name' does. */
export function operandAt(models: Models, model: Model, path: unknown): Operand {
  if (typeof path !== 'string' || path === '')
    return refuse(model, 'a field or a path must be a string, and not empty.')
  if (!isQueryableField(path)) return refuse(model, `the field ${path} has a character that a query cannot name.`)
  const ref = model.refs.find((each) => path.startsWith(`${each.path}.`) && path !== `${each.path}.${EACH}`)
  // A schema that also allows a made-up name allows every field, so it does not show that this path is a field's name.
  const isOwnField = (): boolean => model.hasPath([path]) && !model.hasPath([`${path} `])
  if (!ref || isOwnField()) return fieldAt(model, path)

  // The rest of the path is read by recursion, so its length is checked first.
  if (path.split('.').length > 2 * MAX_STEPS) refuseSize(model, `a path has more than ${MAX_STEPS} steps.`)
  const target = modelNamed(models, ref.to)
  const rest = path.slice(ref.path.length + 1).replace(/^\*\./, '')
  const operand = operandAt(models, target, rest)
  if (operand.via) refuse(model, `the path ${path} leads through two references, and a query can follow only one.`)
  return { ...operand, via: fieldAt(model, ref.path) }
}

/** As `operandAt`, for a place that needs one value for each row. `option` names that place. */
export function singleOperandAt(models: Models, model: Model, path: unknown, option: string): Operand {
  const operand = operandAt(models, model, path)
  const { via } = operand
  if (hasEach(operand) || (via && (hasEach(via) || holdsList(via))))
    refuse(model, `${option}: ${path} has many values in one row. Use a path that has one.`)
  return operand
}

/** Whether the path has a '*', so that it can lead to several values. */
export function hasEach({ steps }: Field): boolean {
  return steps.includes(EACH, 1)
}

export function mayBeArray({ model, steps }: Field): boolean {
  return model.hasPath([...steps, EACH])
}

/**
 * Whether the schema says that the field is an array of simple values, such as keys. False if the schema cannot tell.
 */
export function holdsList(field: Field): boolean {
  return mayBeArray(field) && !field.model.hasPath([...field.steps, EACH, EACH])
}

export function isCollated({ model, path }: Field): boolean {
  return model.collate.includes(path)
}

/**
 * The values of a field in a row, as `valuesSql` gives them: one, or with a '*' one for each element. A missing value
 * is null.
 */
export function valuesIn(field: Field, data: JsonObject): Json[] {
  const isOwn = field.mayBeOwnField && !hasEach(field) && Object.hasOwn(data, field.path)
  return (isOwn ? [field.path] : field.steps).reduce<Json[]>(
    (values, step, index) =>
      values.flatMap((value) => {
        if (step === EACH && index > 0) return typeof value === 'object' && value ? Object.values(value) : []
        return [isPlainObject(value) && Object.hasOwn(value, step) ? (value[step] as Json) : null]
      }),
    [data],
  )
}
