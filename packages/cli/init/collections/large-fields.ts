import { type DataType, UNKNOWN, variantsOf } from '../schemas/data-type.js'
import type { CollectionPlan } from './plan.js'

/** `collection()` makes the compiler list a row's dotted paths down to this depth, in quadratic time. */
const PATH_DEPTH = 5
/** A row such as Gitea's repository, which contains itself, would otherwise take the compiler several seconds. */
const MAX_PATHS = 400

/** Leaves the row's largest nested fields untyped until the rest is quick to compile. Their data is kept as it is. */
export function untypeLargeFields({ fields }: CollectionPlan): void {
  const countPaths = pathCounter()
  const sized = fields.map((field) => ({ field, paths: countPaths(field.type, PATH_DEPTH - 1) }))
  let total = sized.reduce((sum, { paths }) => sum + paths, 0)

  for (const { field, paths } of sized.sort((a, b) => b.paths - a.paths)) {
    if (total <= MAX_PATHS) return
    Object.assign(field, { type: UNKNOWN, remark: 'Its type is left out, because it is too large to compile quickly.' })
    total -= paths
  }
}

/** Returns a function that counts the paths into a type. It remembers its results, since types share their parts. */
function pathCounter(): (type: DataType, depth: number) => number {
  const known = new Map<DataType, number[]>()
  return function count(type, depth): number {
    if (depth === 0) return 0
    const byDepth = known.get(type) ?? []
    known.set(type, byDepth)
    byDepth[depth] ??= variantsOf(type)
      .flatMap(childrenOf)
      .reduce((sum, child) => sum + 1 + count(child, depth - 1), 0)
    return byDepth[depth]
  }
}

function childrenOf(type: DataType): DataType[] {
  if (type.kind === 'object') return type.fields.map((field) => field.type)
  return 'element' in type ? [type.element] : []
}
