import { isMergePatch, mergePatch } from './merge-patch.js'
import { isFields, problem, Refusal, type Reply, type ServerRequest } from './messages.js'
import type { State } from './state.js'
import type { Entry, ServerRow, Table } from './table.js'
import { etagOf, itemReply, requireCurrent, writableFields } from './versions.js'

/** A request that has been routed to a collection. */
export interface Call {
  state: State
  request: ServerRequest
  collection: string
  account: string | undefined
}

export function readRow(call: Call, id: string): Reply {
  const entry = existing(call.state.readable(call.collection), call, id)
  const reply = itemReply(200, entry, call.state.settings)
  const unchanged = call.state.settings.versions && call.request.headers['if-none-match'] === etagOf(entry)
  return unchanged ? { status: 304, headers: reply.headers } : reply
}

export function createRow(call: Call, idInPath?: string): Reply {
  const { state, request, collection } = call
  const table = state.table(collection)
  const fields = writableFields(request, state.settings)
  const id = state.settings.ids === 'server' ? table.nextId() : (idInPath ?? idInBody(request))
  if (table.find(id)) throw problem(409, `There is already a row ${id} in ${collection}.`)

  const reply = itemReply(201, apply(call, 'create', { id, ...fields }), state.settings)
  const location = `/${encodeURIComponent(collection)}/${encodeURIComponent(id)}`
  return { ...reply, headers: { ...reply.headers, location } }
}

export function patchRow(call: Call, id: string): Reply {
  const { row } = current(call, id)
  const fields = writableFields(call.request, call.state.settings)
  const patched = isMergePatch(call.request) ? mergePatch(row, fields) : { ...row, ...fields }
  return change(call, 'update', { ...patched, id: row.id })
}

/** Creates the row if clients choose ids and this one is new. A late PUT never brings a deleted row back. */
export function putRow(call: Call, id: string): Reply {
  const { state, request, collection } = call
  if (state.settings.ids === 'client' && !state.table(collection).hasHeld(id)) return createRow(call, id)
  return change(call, 'update', { id: current(call, id).row.id, ...writableFields(request, state.settings) })
}

export function deleteRow(call: Call, id: string): Reply {
  apply(call, 'delete', current(call, id).row)
  return { status: 204 }
}

export function runAction(call: Call, id: string, name: string): Reply {
  const { actions } = call.state.settings
  const action = Object.hasOwn(actions, name) ? actions[name] : undefined
  if (!action) throw problem(404, `There is no action "${name}". Add it to the fake server's actions.`)
  const { row } = current(call, id)
  const input = call.request.body ?? {}
  if (!isFields(input)) throw problem(400, 'Send a JSON object.')
  return change(call, name, { ...row, ...action(structuredClone(row), input), id: row.id })
}

function idInBody({ body }: ServerRequest): string | number {
  const id: unknown = isFields(body) ? body.id : undefined
  if (typeof id === 'string' || typeof id === 'number') return id
  throw problem(422, 'Send an id: on this server, clients choose them.')
}

function existing(table: Table, { collection }: Call, id: string): Entry {
  const entry = table.find(id)
  if (!entry) throw problem(404, `There is no row ${id} in ${collection}.`)
  return entry
}

function current(call: Call, id: string): Entry {
  const entry = existing(call.state.table(call.collection), call, id)
  requireCurrent(call.request, entry, call.state.settings)
  return entry
}

function change(call: Call, kind: string, row: ServerRow): Reply {
  return itemReply(200, apply(call, kind, row), call.state.settings)
}

function apply({ state, collection, account }: Call, kind: string, asked: ServerRow): Entry {
  const write = { kind, collection, row: structuredClone(asked), ...(account !== undefined && { account }) }
  const refusal = state.settings.validate(write)
  if (refusal) throw typeof refusal === 'string' ? problem(422, refusal) : new Refusal(refusal)

  const row = { ...write.row, ...state.settings.derive(write), id: asked.id }
  state.effects.push({ ...write, row })
  return state.table(collection).save(row, { deleted: kind === 'delete' })
}
