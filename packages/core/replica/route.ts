import { type JsonObject, type Model, type Params, pick } from '../model/index.js'
import type { Draft, StoredRow } from '../storage/index.js'
import { NotOnServer, withServerIds } from './refs.js'

/**
 * The values that a row's routes contain, such as the `projectId` in '/projects/{projectId}/tasks/7'. They come from the
 * server's copy, because an unsent edit that moves the row has not changed its address yet. `written` holds the values
 * of a write that the server has applied since that copy.
 */
export async function routeOf(
  draft: Draft,
  model: Model,
  row: StoredRow | undefined,
  written: JsonObject = {},
): Promise<Params | undefined> {
  const { routeFields = [] } = model.remote
  if (routeFields.length === 0) return undefined
  const change = row?.operations[0]?.change
  const known = { ...(row?.copy?.data ?? change?.base ?? change?.payload), ...written }
  const route: Params = {}
  for (const field of routeFields) {
    try {
      Object.assign(route, await withServerIds(draft, model, pick(known, [field])))
    } catch (error) {
      // The field is left out. If the request needs it, the remote refuses and names it.
      if (!(error instanceof NotOnServer)) throw error
    }
  }
  return route
}
