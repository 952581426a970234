import fc, { type Arbitrary } from 'fast-check'
import { type Name, REFS } from './model.js'

const NAMES: Name[] = ['sites', 'tags', 'visits', 'findings']
const oneOf = fc.constantFrom
const few = <T>(item: Arbitrary<T>, maxLength = 3) => fc.array(item, { maxLength })
const some = (fields: Record<string, Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true })

const text = oneOf('apple', 'Apple', 'éclair', 'Eclair pump', 'Łódź', 'Pump 2', 'Pump 10', 'pumpkin apple', '')
const fragment = oneOf('', 'p', 'APP', 'ecl', 'lodz', 'PUMP ', 'É', '%', '1')
const number = oneOf(-1, 0, 1, 1.5, 2, 10)
const scalar = fc.oneof(number, fc.boolean(), oneOf<unknown>(null, '1', 'apple', '\uff5e', '😀'))
const mixed = fc.oneof({ weight: 3, arbitrary: scalar }, few(scalar), some({ a: fc.oneof(scalar, few(scalar)) }))
/** Stands for a row of that collection. The test replaces it with a key or an id. */
const pointer = (to: Name) => fc.nat(3).map((index) => `@${to}:${index}`)

const common = { name: text, size: fc.option(number), open: fc.boolean(), any: mixed, info: some({ name: text }) }
const part = some({ name: text, size: number, tagId: pointer('tags') })
const FIELDS: Record<Name, Record<string, Arbitrary<unknown>>> = {
  sites: common,
  tags: common,
  visits: { ...common, siteId: fc.option(pointer('sites')), tags: few(pointer('tags')) },
  findings: { ...common, visitId: pointer('visits'), parts: few(part) },
}

/** The paths of a collection's own rows, each with the values that can be found there. */
function ownPaths(name: Name): [string, Arbitrary<unknown>][] {
  const { info, parts, tags, ...plain } = FIELDS[name]
  const paths = { ...plain, 'info.name': text, 'any.a': scalar, 'any.*': scalar, 'any.a.*': scalar }
  const inParts = parts && { 'parts.*.name': text, 'parts.*.size': number, 'parts.*.tagId': pointer('tags') }
  return Object.entries({ ...paths, ...inParts, ...(tags && { tags: pointer('tags'), 'tags.*': pointer('tags') }) })
}

function pathsOf(name: Name): [string, Arbitrary<unknown>][] {
  const through = Object.entries(REFS[name]).flatMap(([ref, to]) =>
    ownPaths(to).map(([path, value]): [string, Arbitrary<unknown>] => [`${ref}.${path}`, value]),
  )
  return [...ownPaths(name), ...ownPaths(name), ...through]
}

function condition(value: Arbitrary<unknown>): Arbitrary<unknown> {
  const nullable = fc.option(value)
  const operators = {
    ...{ in: few(nullable), ne: nullable, gt: value, gte: value, lt: value, lte: value },
    ...{ contains: fragment, startsWith: fragment, has: value, hasAny: few(value) },
  }
  const entry = fc.oneof(...Object.entries(operators).map(([name, operand]) => fc.tuple(fc.constant(name), operand)))
  return fc.oneof(nullable, entries(entry, 1), entries(entry, 2))
}

const entries = (entry: Arbitrary<[string, unknown]>, maxLength: number) =>
  fc.array(entry, { minLength: 1, maxLength }).map(Object.fromEntries)

function where(name: Name, depth = 2): Arbitrary<object> {
  const entry = fc.oneof(...pathsOf(name).map(([path, value]) => fc.tuple(fc.constant(path), condition(value))))
  const leaf = entries(entry, 1)
  if (depth === 0) return leaf
  const inner = where(name, depth - 1)
  const logic = [some({ OR: few(inner) }, 'OR'), some({ AND: few(inner, 2) }, 'AND'), some({ NOT: inner }, 'NOT')]
  return fc.oneof(
    leaf,
    ...logic,
    fc.tuple(inner, inner).map(([a, b]) => ({ ...a, ...b })),
  )
}

const perCollection = <T>(make: (name: Name) => T) =>
  Object.fromEntries(NAMES.map((name) => [name, make(name)])) as Record<Name, T>
const WHERE = perCollection((name) => fc.option(where(name), { nil: undefined, freq: 3 }))

const allPaths = (name: Name) => pathsOf(name).map(([path]) => path)
const singlePaths = (name: Name) => allPaths(name).filter((path) => !/\*|^tags\./.test(path))
const orderBy = (name: Name) => entries(fc.tuple(oneOf(...singlePaths(name)), oneOf('asc', 'desc')), 2)
const range = { offset: fc.nat(2), limit: fc.nat(4) }

function include(name: Name, depth: number): Arbitrary<object> {
  const nested = (to: Name) => (depth > 1 ? { include: include(to, depth - 1) } : {})
  const forward = Object.entries(REFS[name]).map(([ref, to]) =>
    fc.tuple(
      fc.constant(ref),
      depth > 1 ? fc.oneof(fc.constant(true), some(nested(to), 'include')) : fc.constant(true),
    ),
  )
  const backward = NAMES.flatMap((from) =>
    Object.keys(REFS[from])
      .filter((by) => REFS[from][by] === name)
      .map((by) => {
        const rows = some({ where: WHERE[from], orderBy: orderBy(from), ...range, ...nested(from) })
        const count = some({ where: WHERE[from], count: fc.constant(true) }, 'count')
        const option = fc.oneof(rows, count).map((query) => ({ from, by, ...query }))
        return fc.tuple(oneOf('these', 'those'), option)
      }),
  )
  return entries(fc.oneof(...forward, ...backward), 3)
}

const search = oneOf(
  'pum',
  'pump ',
  'PUMP 1',
  'apple pump',
  'pumpkin, "app',
  'eclair',
  'lodz',
  'pump OR lodz',
  ' ',
  '*',
)

export type Question = { kind: 'find' | 'count' | 'aggregate' | 'pager'; name: Name; query: any }

function questionsOf(name: Name): Arbitrary<Question>[] {
  const where = WHERE[name]
  const ask = (kind: Question['kind'], query: Arbitrary<object>) => query.map((query) => ({ kind, name, query }))
  const shape = { where, orderBy: orderBy(name), ...range, include: include(name, 3) }
  const totalled = [...singlePaths(name), ...ownPaths(name).map(([path]) => path)]
  const paths = fc.uniqueArray(oneOf(...totalled), { maxLength: 2 })
  // The order of the groups `true` and 1 is not defined, so groupBy leaves out the field that has both.
  const groupBy = fc
    .uniqueArray(oneOf(...totalled.filter((path) => !path.includes('any'))), { maxLength: 2 })
    .filter((paths) => paths.filter((path) => path.includes('*')).length < 2)
  const searches = [
    ask('find', some({ ...shape, search }, 'search', 'orderBy')),
    ask('find', some({ where, search }, 'search')),
    ask('count', some({ where, search }, 'search')),
  ]
  return [
    ask('find', some({ where, orderBy: orderBy(name), ...range }, 'where')),
    ask('find', some(shape, 'include')),
    ask('count', some({ where }, 'where')),
    ask('aggregate', some({ where, groupBy, sum: paths, min: paths, max: paths })),
    ask('pager', some({ where, orderBy: orderBy(name) }, 'where')),
    ...(name === 'findings' ? searches : []),
  ]
}

export type Write = { kind: 'create' | 'update' | 'delete'; name: Name; pick: number; data: any }
export type Step =
  { kind: 'here' | 'other-tab' | 'server'; writes: Write[] } | { kind: 'discard' | 'sync' | 'pull'; pick: number }

const row = (name: Name) => some(FIELDS[name], 'name', ...Object.keys(REFS[name]).filter((ref) => ref in FIELDS[name]))
const write = fc.oneof(
  ...NAMES.flatMap((name) => {
    const field = fc.oneof(...Object.entries(FIELDS[name]).map(([key, value]) => fc.tuple(fc.constant(key), value)))
    const of = (kind: Write['kind'], data: Arbitrary<unknown>) =>
      fc.record({ kind: fc.constant(kind), name: fc.constant(name), pick: fc.nat(9), data })
    return [of('create', row(name)), of('update', entries(field, 2)), of('update', row(name)), of('delete', oneOf({}))]
  }),
)
const step: Arbitrary<Step> = fc.oneof(
  fc.record({ kind: oneOf('here', 'other-tab', 'server'), writes: fc.array(write, { minLength: 1, maxLength: 3 }) }),
  fc.record({ kind: fc.constant('here'), writes: fc.tuple(write) }),
  fc.record({ kind: oneOf('discard', 'sync', 'pull'), pick: fc.nat(9) }),
)

export const scenario = fc.record({
  indexed: fc.boolean(),
  typed: fc.boolean(),
  onDelete: oneOf(undefined, 'cascade', 'clear'),
  rows: fc.record(perCollection((name) => fc.array(row(name), { minLength: 2, maxLength: 6 }))),
  questions: fc.array(fc.oneof(...NAMES.flatMap(questionsOf)), { minLength: 1, maxLength: 12, size: 'max' }),
  steps: fc.array(step, { maxLength: 14, size: 'max' }),
})
export type Scenario = typeof scenario extends Arbitrary<infer Value> ? Value : never
