import {
  editBetween,
  HoldfastError,
  isPlainObject,
  isServerId,
  type Key,
  type Model,
  type Models,
  messageOf,
  NOT_AN_ID,
  newId,
  type ServerId,
  type WriteMode,
  withFilesOf,
} from '../model/index.js'
import type { Draft, StoredRow } from '../storage/index.js'
import { advance } from './advance.js'
import { discardDependants } from './discard.js'
import { type Enqueued, enqueue, type NewWrite, newOperation } from './enqueue.js'
import { type Attachment, fileRulesOf } from './file-rules-port.js'
import { needsNoRequest } from './reconcile.js'
import { refKeys, withOwnKeys } from './refs.js'
import { applyAction } from './replay.js'
import { checkRouteOfCreate } from './route.js'
import { baseOf, editByKey, editOnRow, readTarget, type Target, type TargetRow, viewOf } from './targets.js'

/** A write as the app asked for it. Its input is copied when it is made, and checked when it is applied. */
export interface WritePlan {
  key: Key
  mode: WriteMode
  /** The rows that it will read. */
  reads: Key[]
  /** They must be in the store before `apply` runs. */
  attachments?: Attachment[]
  holdMs?: number
  apply(draft: Draft, moment: Moment): Promise<Enqueued & { key: Key }>
}

export type Moment = Pick<NewWrite, 'now' | 'attendedUntil'> & { models: Models }

export function planCreate(
  model: Model,
  input: unknown,
  { id, files }: { id?: ServerId; files?: unknown } = {},
): WritePlan {
  const { name, remote, write: mode } = model
  if (id !== undefined && remote.ids !== 'client') {
    throw new HoldfastError('invalid-config', `${name}: the server assigns ids. To choose one, set ids: 'client'.`)
  }
  if (id !== undefined && !isServerId(id)) throw new HoldfastError('invalid-data', `${name}: id ${NOT_AN_ID}`)
  const attachments = attachmentsOf(model, files).filter(({ blob }) => blob)
  const key = newId()
  const checked = model.shape.fromApp(input)
  // Avoids an unhandled rejection. `apply` awaits `checked` later, and reports the failure.
  checked.catch(() => {})

  return {
    key,
    mode,
    reads: isPlainObject(input) ? refKeys(model, input) : [],
    attachments,
    async apply(draft, moment) {
      const data = await withOwnKeys(draft, model, await checked)
      checkRouteOfCreate(model, data)
      const payload = withFilesOf(data, fileRulesOf(model)?.fieldsOfAttachments(attachments) ?? {})
      const fresh = {
        key,
        collection: name,
        id: remote.ids === 'client' ? (id ?? key) : undefined,
        stamp: 0,
        operations: [],
      }
      const row = (id !== undefined && (await vacantRow(draft, model, id, key))) || fresh
      const enqueued = await enqueue(draft, model, row, {
        ...moment,
        kind: 'create',
        change: { mode, payload },
        sets: payload,
      })
      return { key: row.key, ...enqueued }
    },
  }
}

export function planUpdate(model: Model, target: Target, input: unknown, options?: { files?: unknown }): WritePlan {
  const change = model.shape.snapshot(input)
  const attachments = attachmentsOf(model, options?.files)
  const plan = planChange(model, target, model.write, refKeys(model, { ...change }), async (draft, view) => {
    const files = fileRulesOf(model)?.fieldsOfAttachments(attachments) ?? {}
    const edit = await (view.seen
      ? editOnRow(model, view, view.seen, change, files)
      : editByKey(model, view.current, change, files))
    const payload = await withOwnKeys(draft, model, edit.payload)
    return { kind: 'update', change: { ...edit, payload }, sets: payload }
  })
  return { ...plan, attachments }
}

export function planDelete(model: Model, target: Target, options?: { holdMs?: number }): WritePlan {
  // `keys.map(tasks.delete)` passes an index as the options.
  const holdMs = options?.holdMs
  if (holdMs !== undefined && !(Number.isFinite(holdMs) && holdMs >= 0)) {
    throw new HoldfastError('invalid-data', `${model.name}: holdMs must be a number of milliseconds, 0 or more.`)
  }
  if (holdMs && (model.write === 'online-only' || model.remote.isLocal)) {
    throw new HoldfastError(
      'invalid-config',
      `${model.name}: holdMs needs the outbox, which an online-only or local delete does not wait in.`,
    )
  }
  const plan = planChange(model, target, model.write, [], async (_, view) => ({
    kind: 'delete',
    holdMs: holdMs && Math.ceil(holdMs),
    change: { payload: {}, base: baseOf(model, view) },
    sets: {},
  }))
  return { ...plan, holdMs }
}

export function planAction(model: Model, kind: string, target: Target, given: unknown): WritePlan {
  const action = model.actions.get(kind)
  if (!action) throw new HoldfastError('invalid-config', `${model.name} has no action named ${kind}.`)
  const input = given === undefined ? undefined : model.shape.json(given)

  return planChange(model, target, action.write ?? model.write, [], async (draft, view) => {
    const { current } = view
    try {
      const after = await model.shape.fromJson(applyAction(model, kind, current, input))
      const sets = await withOwnKeys(draft, model, editBetween(model, current, after).payload)
      // An action that is not conditional is meant for whatever the row has become.
      return { kind, change: { payload: {}, input, base: action.conditional ? baseOf(model, view) : current }, sets }
    } catch (cause) {
      if (cause instanceof HoldfastError) throw cause
      throw new HoldfastError('invalid-data', `${model.name}: ${kind}: ${messageOf(cause)}`, { cause })
    }
  })
}

/** Checks the `files` option of a write. */
function attachmentsOf(model: Model, files: unknown): Attachment[] {
  const attachments = fileRulesOf(model)?.attachmentsOf(model, files)
  const [name] = Object.keys(files ?? {})
  if (attachments || (name === undefined && (files === undefined || isPlainObject(files)))) return attachments ?? []
  throw new HoldfastError(
    'invalid-data',
    `${model.name}: the collection declares no file${name ? ` named ${name}` : 's'}.`,
  )
}

type Described = Pick<NewWrite, 'kind' | 'sets' | 'holdMs'> & { change: Omit<NewWrite['change'], 'mode'> }

function planChange(
  model: Model,
  target: Target,
  mode: WriteMode,
  refs: Key[],
  describe: (draft: Draft, view: TargetRow) => Promise<Described>,
): WritePlan {
  const { key, seen } = readTarget(model, target)
  return {
    key,
    mode,
    reads: [key, ...refs],
    async apply(draft, moment) {
      const view = await viewOf(draft, model, key, seen)
      const { change, ...described } = await describe(draft, view)
      const entry = { ...moment, ...described, change: { ...change, mode, onRow: seen && true } }
      const { row } = view
      const unsent = newOperation(draft, model, entry, [])
      // Saving a form that has no changes sends nothing, unless that is how the user tries a rejected write again.
      if (needsNoRequest(unsent) && row.operations[0]?.state !== 'failed') {
        return { key: row.key, operation: advance(model, unsent, { type: 'accepted' }) }
      }
      const enqueued = await enqueue(draft, model, row, entry)
      const hadDependants =
        enqueued.operation.state === 'discarded' && (await discardDependants(draft, moment.models, row.key))
      // What is left of the dependants may be sent at once, so cancelling could not bring them back.
      return { key: row.key, ...enqueued, ...(hadDependants && { undo: undefined }) }
    },
  }
}

/**
 * Finds the stored row of an id that was used before, and throws if that row is still visible. A create reuses the row,
 * so that it is sent after any queued delete of the same id.
 */
async function vacantRow(draft: Draft, { name }: Model, id: ServerId, alias: Key): Promise<StoredRow | undefined> {
  await draft.loadIds(name, [id])
  const row = draft.withId(name, id)
  if (!row) return undefined
  if (row.data) throw new HoldfastError('invalid-data', `${name}: id is taken by another row.`)
  draft.put({ key: alias, collection: name, aliasOf: row.key, stamp: 0, operations: [] })
  // If a rename gave the id up, its tombstone stops leading to the renamed row.
  return { ...row, aliasOf: undefined }
}
