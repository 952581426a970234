import { type ComputedRef, computed, inject, shallowRef, ssrContextKey, triggerRef, watch } from 'vue'
import { reuse, type Source } from '../binding/index.js'

/** Follows the source that `make` returns until the current scope ends. Rows are never made deeply reactive. */
export function useSource<State>(make: () => Source<State>): ComputedRef<State> {
  const source = computed<Source<State>>((held) => reuse(held, make()))
  const changed = shallowRef()
  // Vue runs an immediate watcher on a server too.
  if (!inject(ssrContextKey, undefined))
    watch(source, ({ subscribe }, _, onCleanup) => onCleanup(subscribe(() => triggerRef(changed))), { immediate: true })

  // Derived rather than copied by the watcher, so that it never lags behind a change of client.
  return computed(() => {
    void changed.value
    return source.value.get()
  })
}
