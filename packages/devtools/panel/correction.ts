import type { Operation } from 'holdfast'

type Fields = Record<string, unknown>

const isFields = (value: unknown): value is Fields => typeof value === 'object' && !!value && !Array.isArray(value)

/**
 * The fields that the user has changed in the JSON of an operation. A schema may silently drop a field that it does
 * not know, and the write would then be sent uncorrected. The panel cannot see the schema, so it refuses every name
 * that the operation does not have, unless `allowsNewFields` is set.
 */
export function correctionOf({ payload, conflict, error }: Operation, text: string, allowsNewFields: boolean): Fields {
  if (!text.trimStart().startsWith('{')) throw new TypeError('Write the fields as an object: {"title": "New"}.')
  const typed: Fields = JSON.parse(text)
  const sent = isFields(payload) ? payload : {}

  const known = [sent, conflict?.base, conflict?.mine, conflict?.theirs, error?.fields]
  const [unknown] = allowsNewFields ? [] : unknownPaths(typed, known)
  if (unknown !== undefined)
    throw new TypeError(`This write has no field named ${unknown}. Check the spelling, or tick "Allow new fields".`)

  const changed = Object.entries(typed).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(sent[name]))
  if (changed.length === 0) throw new TypeError('No field has been changed. Edit the JSON first.')
  return Object.fromEntries(changed)
}

/** The names in `typed`, at any depth, that none of the `known` objects has. */
function unknownPaths(typed: Fields, known: unknown[]): string[] {
  return Object.entries(typed).flatMap(([name, value]) => {
    const values = known.flatMap((each) => (isFields(each) && Object.hasOwn(each, name) ? [each[name]] : []))
    if (values.length === 0) return name
    return isFields(value) && values.some(isFields) ? unknownPaths(value, values).map((path) => `${name}.${path}`) : []
  })
}
