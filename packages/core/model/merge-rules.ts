import stringify from 'fast-json-stable-stringify'
import { isSameValue } from './fields.js'
import { isPlainObject, type Json, type JsonObject } from './json.js'
import { EACH, type Path } from './paths.js'

/*
 * A merge rule splits a field's value into parts that can change separately: each member of a 'set', and each value in
 * a 'deep' object. Two edits of the field conflict only if they change the same part.
 */

/** The rule for one value. Without `rule`, the value is an object that is split only to reach `children`. */
interface MergeRule {
  rule?: 'deep' | 'set'
  children: MergeRules
}

/** By field or key. */
export type MergeRules = Map<string, MergeRule>

/** Names a part by its path from the row: the JSON of each key, or of a set's member, each after a line break. */
export type Part = string

type Value = Json | undefined

const DEEP: MergeRule = { rule: 'deep', children: new Map() }

export function mergeRulesOf(declared: (Path & { rule: 'deep' | 'set' })[]): MergeRules {
  const root: MergeRule = { children: new Map() }
  for (const { steps, rule } of declared) {
    let node = root
    for (const step of steps) {
      const child = node.children.get(step) ?? { children: new Map() }
      node.children.set(step, child)
      node = child
    }
    node.rule = rule
  }
  return root.children
}

/** The name of a field, or of a key in the part `parent`. */
export function partOfKey(key: string, parent: Part = ''): Part {
  return `${parent}\n${JSON.stringify(key)}`
}

/**
 * Returns a test of whether a part is one of these, lies inside one or holds one. The last two arise when one edit
 * changes a key of an object, and another replaces the object with a value of another type.
 */
export function overlapTest(parts: Part[]): (part: Part) => boolean {
  const ancestorsOf = (part: Part): Part[] => [...part.matchAll(/\n/g)].map(({ index }) => part.slice(0, index))
  const [own, holders] = [new Set(parts), new Set(parts.flatMap(ancestorsOf))]
  return (part) => own.has(part) || holders.has(part) || ancestorsOf(part).some((ancestor) => own.has(ancestor))
}

/** The parts in which two rows differ, among the given fields that have a rule. */
export function changedParts(
  rules: MergeRules,
  before: JsonObject,
  after: JsonObject,
  fields: Iterable<string> = rules.keys(),
): Part[] {
  const parts: Part[] = []
  withParts(rules, before, after, fields, (part) => {
    parts.push(part)
    return false
  })
  return parts
}

/**
 * `data` with some parts as `source` has them. `shouldTake` is asked about each part in which the two differ. Fields
 * without a rule stay as they are.
 */
export function withParts(
  rules: MergeRules,
  data: JsonObject,
  source: JsonObject,
  fields: Iterable<string>,
  shouldTake: (part: Part) => boolean,
): JsonObject {
  const ruled = [...fields].filter((field) => rules.has(field))
  return mixKeys({ children: rules }, false, '', data, source, ruled, shouldTake)
}

function mix(
  node: MergeRule | undefined,
  isDeep: boolean,
  name: string,
  value: Value,
  source: Value,
  shouldTake: (part: Part) => boolean,
): Value {
  if (isSameValue(value, source)) return value
  // An absent value counts as empty, so that two people can each add the first member or key.
  const [one, other] = [value ?? undefined, source ?? undefined]
  if (node?.rule === 'set' && Array.isArray(one ?? []) && Array.isArray(other ?? [])) {
    return mixMembers(name, value as Json[] | undefined, source as Json[] | undefined, shouldTake)
  }
  if (node && node.rule !== 'set' && isPlainObject(one ?? {}) && isPlainObject(other ?? {})) {
    const [own, given] = [(one ?? {}) as JsonObject, (other ?? {}) as JsonObject]
    const mixed = mixKeys(
      node,
      isDeep || node.rule === 'deep',
      name,
      own,
      given,
      Object.keys({ ...own, ...given }),
      shouldTake,
    )
    return mixed === own ? value : isSameValue(mixed, given) ? source : mixed
  }
  return shouldTake(name) ? source : value
}

function mixKeys(
  { children }: MergeRule,
  isDeep: boolean,
  name: string,
  value: JsonObject,
  source: JsonObject,
  keys: string[],
  shouldTake: (part: Part) => boolean,
): JsonObject {
  const changes = keys.flatMap((key): [string, Value][] => {
    const rule = children.get(key) ?? children.get(EACH) ?? (isDeep ? DEEP : undefined)
    const [own, given] = [value, source].map((side) => (Object.hasOwn(side, key) ? side[key] : undefined))
    const mixed = mix(rule, isDeep, partOfKey(key, name), own, given, shouldTake)
    return mixed === own ? [] : [[key, mixed]]
  })
  if (changes.length === 0) return value
  const entries = Object.entries({ ...value, ...Object.fromEntries(changes) })
  return Object.fromEntries(entries.filter(([, each]) => each !== undefined)) as JsonObject
}

/** Members that stay keep their order, and new ones follow them. */
function mixMembers(
  name: string,
  value: Json[] | undefined,
  source: Json[] | undefined,
  shouldTake: (part: Part) => boolean,
): Value {
  const byPart = (members: Json[] | undefined): Map<Part, Json> =>
    new Map((members ?? []).map((member) => [`${name}\n=${stringify(member)}`, member]))
  const [own, given] = [byPart(value), byPart(source)]
  const kept = [...own].filter(([part]) => given.has(part) || !shouldTake(part))
  const added = [...given].filter(([part]) => !own.has(part) && shouldTake(part))
  if (kept.length === own.size && added.length === 0) return value
  return [...kept, ...added].map(([, member]) => member)
}
