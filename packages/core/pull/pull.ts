import { backoffMs } from 'holdfast/machines'
import { HoldfastError, invalidResponse, type Model, type Params } from '../model/index.js'
import { collectionState, type Draft, feedState, storedError } from '../storage/index.js'
import { followFeed } from './feed.js'
import { listAll } from './listing.js'
import type { PullContext } from './pull-context.js'
import { Reader } from './reader.js'
import type { PullTools } from './tools.js'

/** What to catch up on. */
export interface Scope {
  model: Model
  params: Params
  full: boolean
}

/** One pull, from its first request to the record of how it ended. */
export async function runPull(services: PullContext, scope: Scope, signal: AbortSignal): Promise<void> {
  const { emit, journal, now } = services
  const { model, params, full } = scope
  const [collection, startedAt] = [model.name, performance.now()]
  const reader = new Reader(services, model, signal)
  let items = 0
  const store: PullTools['store'] = async (page, finish) => {
    await reader.store(page, finish)
    items += page.items.length + page.deleted.length
    emit({ type: 'pull-progress', collection, items })
  }
  const tools = { model, params, journal, reader, store }

  emit({ type: 'pull-started', collection })
  try {
    await (model.remote.hasFeed && !full ? followFeed(tools) : listAll(tools, 'asked'))
    await reader.rereadStale()
    const skipped = skippedError(services, model, reader.skipped)
    const state = { isPulled: true, lastSyncedAt: now(), error: skipped && storedError(skipped) }
    await journal.write((draft) => draft.putDocument(collectionState(collection), state))
    emit({ type: 'pull-finished', collection, items, durationMs: performance.now() - startedAt })
  } catch (cause) {
    signal.throwIfAborted()
    const error = invalidResponse(model, cause)
    emit({ type: 'pull-failed', collection, code: error.code, httpStatus: error.httpStatus })
    // If the store is what failed, the caller still gets the first error.
    await journal.write((draft) => noteFailure(draft, services, scope, error)).catch(() => {})
    throw error
  }
}

async function noteFailure(
  draft: Draft,
  { gateway, now }: PullContext,
  { model, params }: Scope,
  error: HoldfastError,
): Promise<void> {
  const document = collectionState(model.name)
  const state = await draft.document(document)
  const failures = (state?.failures ?? 0) + 1
  const nextAttemptAt = gateway.heldUntil() ?? now() + backoffMs(failures, Math.random())
  draft.putDocument(document, { ...state, isPulled: true, error: storedError(error), failures, nextAttemptAt })
  // What the parameters name is gone, so its feed is followed no more.
  if (error.code === 'not-found' || error.httpStatus === 404)
    draft.putDocument(feedState(model.name, params), undefined)
}

export function skippedError(
  { emit }: PullContext,
  { name }: Model,
  skipped: HoldfastError[],
): HoldfastError | undefined {
  const [first] = skipped
  if (!first) return undefined
  emit({ type: 'items-skipped', collection: name, items: skipped.length })
  const count = skipped.length === 1 ? 'Skipped 1 item' : `Skipped ${skipped.length} items, the first of them`
  return new HoldfastError('invalid-response', `${count}: ${first.message}`)
}
