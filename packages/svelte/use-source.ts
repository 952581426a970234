import { createSubscriber } from 'svelte/reactivity'
import { reuse, type Source } from '../binding/index.js'

/** A value that is reactive when read in a template, an effect or a derived, like Svelte's own `MediaQuery`. */
export interface Current<T> {
  readonly current: T
}

/** Follows the source that `make` returns for as long as an effect reads it, which on a server is never. */
export function useSource<State>(make: () => Source<State>): Current<State> {
  let held: { source: Source<State>; track(): void } | undefined
  return {
    get current() {
      // Runes need the compiler, so there is no $derived here: whoever reads this tracks what `make` reads.
      const source = reuse(held?.source, make())
      if (source !== held?.source) held = { source, track: createSubscriber(source.subscribe) }
      held.track()
      return source.get()
    },
  }
}
