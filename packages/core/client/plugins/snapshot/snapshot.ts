import { defer, EMPTY, from, merge, mergeMap, type Observable, Subject, takeUntil, tap } from 'rxjs'
import type { Models, Row } from '../../../model/index.js'
import { DEFAULT_PAGE_SIZE, type PagerState } from '../../../paging/index.js'
import { selectionOf } from '../../../query/index.js'
import { COUNT, demand, isCount, isFunction } from '../../demand.js'
import type { Plugin } from '../../plugin-port.js'
import { CORE_HOOKS, type CoreHooks, type LiveRead, type OwnPlugin } from '../core-hooks.js'
import { rowsOf } from './outline.js'
import { Recorder } from './recorder.js'
import type { Snapshot } from './snapshot-file.js'

type AnyRow = Row<unknown>

interface SnapshotOptions {
  /** The collections whose `watch`, `watchRow` and `pager` results are kept. */
  collections: string[]
  /** Chooses among those. It gets the argument of the call. Default: all but searches. */
  when?(query: unknown, collection: string): boolean
  /** How many rows are kept of each result. Default 50. */
  maxRows?: number
}

/**
 * A plugin that shows the rows of the last visit while the database opens. They have `provisional: true`.
 *
 * @example
 * createClient({ ...options, plugins: [snapshot({ collections: ['tasks'] })] })
 */
export function snapshot(options: SnapshotOptions): Plugin {
  demand(Array.isArray(options?.collections), 'snapshot: collections', 'an array of the names of collections')
  const { collections, when = (query) => !Object(query).search?.trim?.(), maxRows = 50 } = options
  demand(isFunction(when), 'snapshot: when', 'a function')
  demand(isCount(maxRows), 'snapshot: maxRows', COUNT)

  /** The name under which a read's result is kept, or `undefined` if it is not chosen. */
  function nameOf({ kind, model, query = {} }: LiveRead): string | undefined {
    try {
      const isChosen = collections.includes(model.name) && when(query, model.name)
      return isChosen ? JSON.stringify([kind, model.name, query], (_, value) => exact(value)) : undefined
    } catch (error) {
      model.report(error, 'plugin snapshot')
      return undefined
    }
  }

  function hooksFor(models: Models): CoreHooks {
    for (const name of collections) demand(models.has(name), `snapshot: ${name}`, "one of the client's collections")
    const recorder = new Recorder(models)

    function wrap<T>(read: LiveRead, results$: Observable<T>): Observable<T> {
      const name = nameOf(read)
      if (name === undefined) return results$
      let isFirst = true
      const recorded$ = results$.pipe(
        tap((result) => {
          const rows = rowsToKeep(read, result, isFirst)
          if (rows) recorder.record(name, rows.slice(0, maxRows))
          isFirst = false
        }),
      )
      if (recorder.isOpen) return recorded$

      recorder.markAsFirst(name)
      const answered$ = new Subject<void>()
      const answer = (): void => answered$.next()
      const provisional$ = from(recorder.earlier).pipe(
        mergeMap((earlier) => (earlier ? (provisionalResults(earlier, name, read, models, maxRows) as T[]) : EMPTY)),
        takeUntil(answered$),
      )
      return merge(provisional$, recorded$.pipe(tap({ next: answer, complete: answer })))
    }

    return {
      // An error is ignored here, because the app gets the same one from its own calls.
      attach: (gate) => void gate.call((opened) => recorder.start(opened)).catch(() => {}),
      onSnapshotFiles: (files) => recorder.useFiles(files),
      wrapLive: (read, results$) => defer(() => wrap(read, results$)),
      beforeLogout: () => recorder.remove(),
      onEnd: (reason) => recorder.end(reason),
    }
  }

  const plugin: OwnPlugin = { name: 'snapshot', [CORE_HOOKS]: hooksFor }
  return plugin
}

/** JSON has no bigint. */
function exact(value: unknown): unknown {
  return typeof value === 'bigint' ? { bigint: String(value) } : value
}

/** The rows that the same read would start with at the next visit, or `undefined` if this result does not tell. */
function rowsToKeep({ kind, query }: LiveRead, result: unknown, isFirst: boolean): AnyRow[] | undefined {
  if (kind === 'rows') return result as AnyRow[]
  if (kind === 'row') return result ? [result as AnyRow] : []
  const { rows, prepend } = result as PagerState<unknown>
  const showsStart = isFirst || (prepend.status === 'not-loading' && prepend.endReached)
  return showsStart ? rows.slice(0, Object(query).pageSize ?? DEFAULT_PAGE_SIZE) : undefined
}

/** One result or none. An empty result is not shown, since nothing would mark it as provisional. */
function provisionalResults(
  { results, texts }: Snapshot,
  name: string,
  read: LiveRead,
  models: Models,
  maxRows: number,
): unknown[] {
  const { kind, model, query } = read
  let rows: AnyRow[]
  try {
    const outlines = results.find(([each]) => each === name)?.[1] ?? []
    const asked = { rows: query, pager: { where: Object(query).where }, row: {} }[kind]
    rows = rowsOf(outlines.slice(0, maxRows), texts, selectionOf(models, model, asked))
  } catch {
    // The query is invalid, which the real read reports, or the schema has changed.
    return []
  }
  if (rows.length === 0) return []
  if (kind !== 'pager') return [kind === 'rows' ? rows : rows[0]]
  const idle = { status: 'not-loading', endReached: false } as const
  return [{ rows, refresh: { status: 'loading' }, prepend: idle, append: idle } satisfies PagerState<unknown>]
}
