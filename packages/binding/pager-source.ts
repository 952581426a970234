import type { Pager, PagerOptions, PagerState } from 'holdfast'
import { finalize, type Observable } from 'rxjs'
import { type Bindable, collectionOf, type DataOf, type NameOf } from './client.js'
import type { PagerOptionsOf } from './query-types.js'
import { createSource, type Live, type Source } from './source.js'

type Controls = Omit<Pager<unknown>, 'state$' | 'close'>

/** A pager's state, with its controls. They do nothing while the list is not on screen. */
export type LivePager<T> = Live<PagerState<T>> & Controls

/** A pager starts loading when it is made, so it is made on subscribing and closed on unsubscribing. */
export function pagerSource<C extends Bindable, N extends NameOf<C>>(
  client: C,
  name: N,
  options?: PagerOptionsOf<C, N>,
): Source<LivePager<DataOf<C, N>>> {
  let current: Controls | undefined
  const controls: Controls = {
    refresh: async () => current?.refresh(),
    append: async () => current?.append(),
    prepend: async () => current?.prepend(),
    retry: async () => current?.retry(),
    access: (index) => current?.access(index),
  }
  const question = { name, options }

  function open(client: NonNullable<C>, { options }: typeof question): Observable<PagerState<DataOf<C, N>>> {
    const pager = collectionOf<C, N>(client, name).pager(options as PagerOptions<DataOf<C, N>>)
    current = pager
    return pager.state$.pipe(
      finalize(() => {
        current = undefined
        pager.close()
      }),
    )
  }
  return createSource(client, question, open, controls)
}
