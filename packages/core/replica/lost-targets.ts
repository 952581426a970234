import {
  EACH,
  fieldsOf,
  type JsonObject,
  type Key,
  type Model,
  mapAt,
  omit,
  pick,
  type Ref,
  stepsIn,
  valuesAt,
} from '../model/index.js'
import type { StoredOperation } from '../storage/index.js'
import { isAction } from './advance.js'
import { withCurrentRefs } from './amend.js'
import type { OperationContext } from './operation-context.js'
import { refsWithRule } from './referrers.js'
import { targetsOf } from './refs.js'

/**
 * The data after `onDelete: 'clear'` for these keys. They leave an array, and a single key becomes null, or absent if the
 * schema refuses null. If the schema refuses both, the data stays as it is.
 */
export async function withCleared(model: Model, data: JsonObject, keys: Set<Key>): Promise<JsonObject> {
  const refs = refsWithRule(model, 'clear').refs.filter((ref) =>
    targetsOf(ref, data).some((key) => keys.has(key as Key)),
  )
  if (refs.length === 0) return data
  for (const empty of [null, undefined]) {
    const cleared = refs.reduce((rest, ref) => withoutKeys(rest, ref, keys, empty), data)
    const checked = await model.shape.fromJson(cleared).catch(() => undefined)
    if (checked) return checked
  }
  return data
}

/**
 * The operation without its reference to a row that will never be created, or `undefined` if it cannot be sent without
 * it. An update keeps its other fields. A create survives if the row is valid without the reference (see
 * `repairsFor`), or if a later edit has replaced it.
 */
export function withoutReference(
  { model, row, operation }: OperationContext,
  target: Key,
): StoredOperation | undefined {
  const { kind, change, seq, revision } = operation
  if (kind === 'delete') return { ...operation, refs: operation.refs?.filter((key) => key !== target) }
  // If the collection is not declared, there is no way to tell which field holds the reference.
  if (isAction(kind) || model.isUndeclared) return undefined

  let { payload } = change
  for (const ref of model.refs) {
    const mentions = (data: JsonObject): boolean => targetsOf(ref, data).includes(target)
    if (!mentions(payload)) continue
    const field = stepsIn(payload, ref)[0] as string
    const replaces = (later: StoredOperation): boolean =>
      later.seq > seq && fieldsOf(later.change).includes(field) && !mentions(later.change.payload)
    const replacement = kind === 'create' ? row.operations.find(replaces) : undefined
    const repaired = repairsFor(payload, ref, target, change.base).find((data) =>
      model.shape.accepts({ ...change.base, ...data }),
    )
    if (!repaired && !replacement && kind === 'create') return undefined
    payload = repaired ?? { ...omit(payload, [field]), ...pick(replacement?.change.payload ?? {}, [field]) }
  }
  const rest = withCurrentRefs(model, { ...operation, revision: revision + 1, change: { ...change, payload } })
  return kind === 'update' && fieldsOf(rest.change).length === 0 ? undefined : rest
}

/**
 * Ways to take a key out of a payload while keeping the rest of its field, best first.
 * - In an array of keys, the key goes. In an array of objects, the object goes, as a row that referred to it would.
 * - In a nested object of an update, the key goes back to what it was in `base`.
 * - In a create, a reference with `onDelete: 'clear'` is cleared.
 */
function repairsFor(payload: JsonObject, ref: Ref, target: Key, base: JsonObject | undefined): JsonObject[] {
  const steps = stepsIn(payload, ref)
  const without = (empty: unknown): JsonObject => withoutKeys(payload, ref, new Set([target]), empty)
  if (valuesAt(payload, steps).every(Array.isArray)) return [without(undefined)]

  const cleared = ref.onDelete === 'clear' ? [without(null), without(undefined)] : []
  const lastEach = steps.lastIndexOf(EACH)
  if (lastEach >= 0) {
    const isKept = (element: unknown): boolean =>
      !valuesAt(element, steps.slice(lastEach + 1))
        .flat()
        .includes(target)
    const dropElements = (all: unknown): unknown =>
      Array.isArray(all)
        ? all.filter(isKept)
        : Object.fromEntries(Object.entries(all as object).filter(([, each]) => isKept(each)))
    return [...cleared, mapAt(payload, steps.slice(0, lastEach), dropElements)]
  }
  if (!base) return cleared
  const [old] = valuesAt(base, steps).filter((key) => key !== target)
  return steps.length > 1 ? [without(old), without(old ?? null)] : []
}

function withoutKeys(data: JsonObject, ref: Ref, keys: Set<unknown>, empty: unknown): JsonObject {
  const remove = (found: unknown): unknown =>
    Array.isArray(found) ? found.filter((key) => !keys.has(key)) : keys.has(found) ? empty : found
  return mapAt(data, stepsIn(data, ref), remove)
}
