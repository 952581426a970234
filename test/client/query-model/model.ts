// What a query means, in plain JavaScript. It follows docs/queries.md and shares no code with the product.

export type Name = 'sites' | 'tags' | 'visits' | 'findings'
export type StoredRow = { key: string; id?: unknown; data: any; related?: any }
/** Every visible row of each collection, in the order in which they were first stored. */
export type Tables = Record<Name, StoredRow[]>

export const REFS: Record<Name, Record<string, Name>> = {
  sites: {},
  tags: {},
  visits: { siteId: 'sites', tags: 'tags' },
  findings: { visitId: 'visits', 'parts.*.tagId': 'tags' },
}
export const COLLATED: Record<Name, string[]> = { sites: ['name'], tags: [], visits: ['info.name'], findings: ['name'] }
export const SEARCHED = ['name', 'parts.*.name']

const OPERATORS = ['in', 'ne', 'gt', 'gte', 'lt', 'lte', 'contains', 'startsWith', 'has', 'hasAny']
const collator = new Intl.Collator('en', { numeric: true })

const isObject = (value: unknown): value is Record<string, any> => typeof value === 'object' && value !== null
const fold = (text: string) => text.toLowerCase().normalize('NFD').replace(/\p{M}/gu, '').replaceAll('ł', 'l')
const wordsOf = (text: string): string[] => fold(text).match(/[\p{L}\p{N}]+/gu) ?? []

/** One value for a plain path, where null stands for a missing one. A path with `*` has any number of values. */
function valuesAt(value: any, [step, ...rest]: string[]): unknown[] {
  if (step === undefined) return [value ?? null]
  if (step === '*') return isObject(value) ? Object.values(value).flatMap((member) => valuesAt(member, rest)) : []
  return valuesAt(isObject(value) && !Array.isArray(value) ? value[step] : undefined, rest)
}

/** Numbers and booleans come before text, and an object counts as its JSON text. */
function compare(left: unknown, right: unknown): number {
  const [a, b] = [left, right].map((value) => (isObject(value) ? JSON.stringify(value) : value))
  const rank = (value: unknown) => (value === null ? 0 : typeof value === 'string' ? 2 : 1)
  if (rank(a) !== rank(b)) return rank(a) - rank(b)
  if (typeof a === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b as string))
  return Number(a) - Number(b)
}

const comparable = (a: unknown, b: unknown) => (typeof a === 'boolean') === (typeof b === 'boolean')
const equal = (a: unknown, b: unknown) => comparable(a, b) && compare(a, b) === 0

function passes(value: unknown, operator: string, operand: any): boolean {
  const ranged = value !== null && operand !== null && comparable(value, operand)
  switch (operator) {
    case 'in':
      return operand.some((one: unknown) => equal(value, one))
    case 'ne':
      return !equal(value, operand)
    case 'gt':
      return ranged && compare(value, operand) > 0
    case 'gte':
      return ranged && compare(value, operand) >= 0
    case 'lt':
      return ranged && compare(value, operand) < 0
    case 'lte':
      return ranged && compare(value, operand) <= 0
    case 'contains':
      return typeof value === 'string' && fold(value).includes(fold(operand))
    case 'startsWith':
      return typeof value === 'string' && fold(value).startsWith(fold(operand))
    case 'has':
      return Array.isArray(value) ? value.some((member) => equal(member, operand)) : equal(value, { has: operand })
    default:
      return Array.isArray(value) && value.some((member) => passes(member, 'in', operand))
  }
}

function meets(value: unknown, condition: unknown): boolean {
  const isOperators = isObject(condition) && Object.keys(condition).some((key) => OPERATORS.includes(key))
  // An object without members has no operators, and so sets no condition.
  if (!isOperators && JSON.stringify(condition) !== '{}') return equal(value, condition)
  return Object.entries(condition as object).every(([operator, operand]) => passes(value, operator, operand))
}

function isFound({ data }: StoredRow, search = ''): boolean {
  if (search.trim() === '') return true
  const texts = SEARCHED.flatMap((path) => valuesAt(data, path.split('.')))
  const stored = texts.flatMap((text) => (typeof text === 'string' ? wordsOf(text) : []))
  const typed = wordsOf(search)
  const isThere = (word: string, index: number) =>
    stored.some((one) => (index === typed.length - 1 ? one.startsWith(word) : one === word))
  return typed.length > 0 && typed.every(isThere)
}

const refOf = (name: Name, path: string) =>
  Object.keys(REFS[name]).find((ref) => path.startsWith(`${ref}.`) && path !== `${ref}.*`)

function isCollated(name: Name, path: string): boolean {
  const ref = refOf(name, path)
  return ref ? isCollated(REFS[name][ref]!, path.slice(ref.length + 1)) : COLLATED[name].includes(path)
}

function compareAt(name: Name, path: string, a: unknown, b: unknown): number {
  const asPeopleDo = isCollated(name, path) && typeof a === 'string' && typeof b === 'string'
  return asPeopleDo ? collator.compare(a, b) : compare(a, b)
}

/** If `totalled` leads through the same array as the group's path `by`, only the elements in that group count. */
function withElementsOf(row: StoredRow, by: string, value: unknown, totalled: string): StoredRow {
  const [array = '', step, ...rest] = by.split('.')
  if (step !== '*' || !totalled.startsWith(`${array}.*`)) return row
  const elements = row.data[array].filter((element: unknown) => equal(valuesAt(element, rest)[0], value))
  return { ...row, data: { ...row.data, [array]: elements } }
}

/** Answers queries from the rows of `tables`. */
export class Model {
  constructor(private readonly tables: Tables) {}

  find(name: Name, query: any = {}, among = this.tables[name]): StoredRow[] {
    const { where = {}, orderBy = {}, offset = 0, limit = Infinity, search, include } = query
    const found = among.filter((row) => this.matches(name, row, where) && isFound(row, search))
    // Ties are in the stored order, which is reversed if the last field descends.
    if (Object.values(orderBy).at(-1) === 'desc') found.reverse()
    const page = found.toSorted((a, b) => this.order(name, orderBy, a, b)).slice(offset, offset + limit)
    return page.map((row) => this.withRelated(name, row, include))
  }

  count(name: Name, { where, search }: any): number {
    return this.find(name, { where, search }).length
  }

  aggregate(name: Name, { where, groupBy = [], sum = [], min = [], max = [] }: any): object[] {
    const groups = new Map<string, Set<StoredRow>>(groupBy.length === 0 ? [['[]', new Set()]] : [])
    for (const row of this.find(name, { where })) {
      let combinations: unknown[][] = [[]]
      for (const path of groupBy) {
        combinations = combinations.flatMap((start) => this.values(name, row, path).map((value) => [...start, value]))
      }
      for (const values of combinations) {
        const id = JSON.stringify(values)
        groups.set(id, (groups.get(id) ?? new Set<StoredRow>()).add(row))
      }
    }
    const byPath = (paths: string[], value: (path: string, index: number) => unknown) =>
      Object.fromEntries(paths.map((path, index) => [path, value(path, index)]))
    const results = [...groups].map(([id, rows]) => {
      const values: unknown[] = JSON.parse(id)
      const sorted = (path: string): any[] =>
        [...rows]
          .map((row) =>
            groupBy.reduce(
              (kept: StoredRow, by: string, index: number) => withElementsOf(kept, by, values[index], path),
              row,
            ),
          )
          .flatMap((row) => this.values(name, row, path))
          .filter((value) => typeof value === 'number' || typeof value === 'string')
          .sort((a, b) => compareAt(name, path, a, b))
      return {
        group: byPath(groupBy, (_, index) => values[index]),
        count: rows.size,
        sum: byPath(sum, (path) => sorted(path).reduce((total, one) => total + (typeof one === 'number' ? one : 0), 0)),
        min: byPath(min, (path) => sorted(path).at(0) ?? null),
        max: byPath(max, (path) => sorted(path).at(-1) ?? null),
      }
    })
    const order = (a: any, b: any) =>
      groupBy.map((path: string) => compareAt(name, path, a.group[path], b.group[path])).find(Boolean) ?? 0
    return results.sort(order)
  }

  order(name: Name, orderBy: object, a: StoredRow, b: StoredRow): number {
    for (const [path, direction] of Object.entries(orderBy)) {
      const order = compareAt(name, path, this.values(name, a, path)[0], this.values(name, b, path)[0])
      if (order !== 0) return direction === 'asc' ? order : -order
    }
    return 0
  }

  private matches(name: Name, row: StoredRow, where: object): boolean {
    return Object.entries(where).every(([path, condition]) => {
      if (path === 'AND') return condition.every((part: object) => this.matches(name, row, part))
      if (path === 'OR') return condition.some((part: object) => this.matches(name, row, part))
      if (path === 'NOT') return !this.matches(name, row, condition)
      return this.values(name, row, path).some((value) => meets(value, condition))
    })
  }

  private values(name: Name, row: StoredRow, path: string): unknown[] {
    const ref = refOf(name, path)
    if (!ref) return valuesAt(row.data, path.split('.'))
    const rest = path.slice(ref.length + 1).split('.')
    const targets = this.targets(name, row, ref)
    return targets.length === 0 ? valuesAt(undefined, rest) : targets.flatMap(({ data }) => valuesAt(data, rest))
  }

  private targets(name: Name, row: StoredRow, ref: string): StoredRow[] {
    const keys = valuesAt(row.data, ref.split('.')).flat()
    return keys.flatMap((key) => this.tables[REFS[name][ref]!].filter((target) => target.key === key))
  }

  private withRelated(name: Name, row: StoredRow, include?: Record<string, any>): StoredRow {
    if (!include) return row
    const related = Object.entries(include).map(([label, option]) => [label, this.related(name, row, label, option)])
    return { ...row, related: Object.fromEntries(related) }
  }

  private related(name: Name, row: StoredRow, label: string, option: any): unknown {
    if (option.from) {
      const from: Name = option.from
      const referrers = this.tables[from].filter((other) => this.targets(from, other, option.by).includes(row))
      return option.count
        ? this.find(from, { where: option.where }, referrers).length
        : this.find(from, option, referrers)
    }
    const targets = this.targets(name, row, label).map((target) =>
      this.withRelated(REFS[name][label]!, target, option.include),
    )
    return label === 'tags' || label.includes('*') ? targets : targets[0]
  }
}
