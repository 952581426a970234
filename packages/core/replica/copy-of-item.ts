import { type Item, invalidResponse, type Model } from '../model/index.js'
import type { Draft, ServerCopy } from '../storage/index.js'
import { loadRefTargets, withLocalKeys } from './refs.js'

/** Call `loadRefTargets` first. */
export async function copyOf(draft: Draft, model: Model, { raw, version, fields, isWhole }: Item): Promise<ServerCopy> {
  try {
    const data = await model.shape.fromJson(withLocalKeys(draft, model, fields))
    return isWhole ? { raw, version, data, notes: { isWhole } } : { raw, version, data }
  } catch (cause) {
    throw invalidResponse(model, cause)
  }
}

/** A row as the server gave it, and the stamp of the request that brought it. */
export interface SeenCopy {
  copy: ServerCopy | 'gone'
  stamp: number
}

/** A row that fails the schema counts as not seen. */
export async function seenIn(
  draft: Draft,
  model: Model,
  { found, stamp }: { found?: Item | 'gone'; stamp: number },
): Promise<SeenCopy | undefined> {
  if (!found || found === 'gone') return found && { copy: found, stamp }
  await loadRefTargets(draft, model, [found.fields])
  const copy = await copyOf(draft, model, found).catch(() => undefined)
  return copy && { copy, stamp }
}
