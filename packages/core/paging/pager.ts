import { defer, type Observable, switchMap } from 'rxjs'
import { HoldfastError, type Model, type Models, type Params } from '../model/index.js'
import type { PullContext } from '../pull/index.js'
import { optionsOf, selectionOf } from '../query/index.js'
import { listOf } from './lists.js'
import { LocalPages } from './local-pages.js'
import { Mediator } from './mediator.js'
import type { Pager, PagerOptions } from './pager-types.js'

/** How a pager reaches a client that may not be open yet. */
interface PagerGate {
  call<T>(use: (context: PullContext) => T): Promise<T>
  /** Completes when the client closes. */
  stream<T>(build: () => Observable<T>): Observable<T>
}

type Pages = Pick<Mediator, 'state$' | 'ask' | 'extend' | 'access' | 'close'>

export const DEFAULT_PAGE_SIZE = 30
const OPTIONS = ['params', 'where', 'orderBy', 'pendingAt', 'pageSize', 'maxSize', 'staleAfterMs']

export function createPager(
  gate: PagerGate,
  models: Models,
  model: Model,
  options: PagerOptions<Record<string, unknown>> = {},
): Pager<unknown> {
  optionsOf(model, options, 'a pager', OPTIONS)
  const {
    where,
    orderBy,
    pendingAt = 'end',
    pageSize = DEFAULT_PAGE_SIZE,
    maxSize = Number.POSITIVE_INFINITY,
    staleAfterMs = 0,
  } = options
  const refuse = (problem: string): never => {
    throw new HoldfastError('invalid-config', `${model.name}: ${problem}`)
  }
  if (!Number.isSafeInteger(pageSize) || pageSize < 1) refuse('pageSize must be a whole number, 1 or more.')
  if (!(maxSize >= 2 * pageSize)) refuse('maxSize must be at least twice pageSize.')
  if (pendingAt !== 'start' && pendingAt !== 'end') refuse("pendingAt must be 'start' or 'end'.")

  const params = model.shape.json(options.params ?? {}) as Params
  const list = listOf(model, params, selectionOf(models, model, { where, orderBy }))
  const showsUnlisted = !!where || !!orderBy || Object.keys(params).length === 0
  const mediator = gate.call(
    (services): Pages =>
      model.remote.isLocal
        ? new LocalPages(services.journal, list.selection, pageSize)
        : new Mediator(services, list, { showsUnlisted, pendingAt, pageSize, maxSize, staleAfterMs }),
  )
  // `state$` reports a failure to open, so these calls resolve either way.
  const use = (step: (mediator: Pages) => unknown): Promise<void> => mediator.then(step).then(ignore, ignore)
  void use(ignore)

  return {
    state$: gate.stream(() => defer(() => mediator).pipe(switchMap(({ state$ }) => state$))),
    refresh: () => use((mediator) => mediator.ask('refresh')),
    append: () => use((mediator) => mediator.extend('append')),
    prepend: () => use((mediator) => mediator.extend('prepend')),
    retry: () => use((mediator) => mediator.ask('retry')),
    access: (index) => void use((mediator) => mediator.access(index)),
    close: () => void use((mediator) => mediator.close()),
  }
}

function ignore(): void {}
