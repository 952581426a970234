import {
  HoldfastError,
  isServerId,
  type JsonObject,
  type Model,
  type Params,
  pick,
  type ServerId,
} from '../model/index.js'
import type { Draft, StoredOperation, StoredRow } from '../storage/index.js'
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

/** Refuses a new row that lacks a field which its route needs. It would otherwise fail only when it is sent. */
export function checkRouteOfCreate({ name, remote }: Model, data: JsonObject): void {
  const { routeFields = [] } = remote
  if (routeFields.every((field) => isServerId(data[field]))) return
  try {
    remote.request({ kind: 'create', data: structuredClone(data), route: pick(data, [...routeFields]) })
  } catch (error) {
    // Any other error is the app's own, and is reported when the request is built.
    if (error instanceof HoldfastError) throw new HoldfastError('invalid-data', `${name}: ${error.message}`)
  }
}

/** Whether the operation is an update that gives its row another route, as when a task moves to another project. */
export function movesRow({ remote }: Model, { copy }: StoredRow, { kind, change }: StoredOperation): boolean {
  const isChanged = (field: string): boolean =>
    Object.hasOwn(change.payload, field) && change.payload[field] !== copy?.data[field]
  return kind === 'update' && !!remote.routeFields?.some(isChanged)
}

/** Where to read a row. If an attempt to move it may have been applied, the second route is the one that it would have now. */
export async function routesToRead(
  draft: Draft,
  model: Model,
  id: ServerId,
  written: JsonObject | undefined,
): Promise<(Params | undefined)[]> {
  await draft.loadIds(model.name, [id])
  const row = draft.withId(model.name, id)
  const route = await routeOf(draft, model, row, written)
  const first = row?.operations[0]
  const mayHaveMoved = !written && !!first?.progress.attempts && movesRow(model, row as StoredRow, first)
  return mayHaveMoved ? [route, await routeOf(draft, model, row, first.change.payload)] : [route]
}
