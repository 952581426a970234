import { assertEvent, assign, setup } from 'xstate'

/** The two ends at which a list grows. */
export type Direction = 'append' | 'prepend'
type Load = Direction | 'refresh'

/** Where one kind of load stands. */
export type LoadState<Failure = unknown> =
  { status: 'loading' } | { status: 'not-loading'; endReached: boolean } | { status: 'error'; error: Failure }

export interface MediatorContext {
  /** The stored list is one that the server's next pages can be added to. */
  primed: boolean
  /** The server has nothing beyond these ends. */
  ended: Record<Direction, boolean>
  wanted: Partial<Record<Direction, boolean>>
  errors: Partial<Record<Load, unknown>>
}

export type MediatorEvent =
  | { type: Load | 'retry' | 'loaded' | 'expired' }
  | { type: 'opened'; fresh: boolean }
  | { type: 'endsChanged'; ended: MediatorContext['ended'] }
  | { type: 'failed'; error: unknown }

type At = { direction: Direction }

/** The guards and actions that the remote mediator is written in. The first two actions are the host's to provide. */
export const mediatorRules = setup({
  types: { context: {} as MediatorContext, events: {} as MediatorEvent },
  actions: {
    /** Fetches one page and stores it. Answers `loaded`, `failed` or `expired`. */
    load: (_, _params: { load: Load }) => {},
    /** Aborts the load that is running. It must then neither store nor answer. */
    cancel: () => {},

    want: assign(({ context }, { direction }: At) => ({ wanted: { ...context.wanted, [direction]: true } })),
    begin: assign(({ context }, { load }: { load: Load }) => ({
      wanted: { ...context.wanted, [load]: undefined },
      errors: { ...context.errors, [load]: undefined },
    })),
    keepError: assign(({ context, event }, { load }: { load: Load }) => {
      assertEvent(event, 'failed')
      return { errors: { ...context.errors, [load]: event.error } }
    }),
    wantFailed: assign(({ context: { wanted, errors } }) => ({
      wanted: { append: wanted.append || !!errors.append, prepend: wanted.prepend || !!errors.prepend },
      errors: { refresh: errors.refresh },
    })),
    prime: assign({ primed: true, errors: {} }),
    unprime: assign({ primed: false }),
    noteEnds: assign(({ event }) => {
      assertEvent(event, 'endsChanged')
      return { ended: event.ended }
    }),
    forgetEnded: assign(({ context: { wanted, ended } }) => ({
      wanted: { append: wanted.append && !ended.append, prepend: wanted.prepend && !ended.prepend },
    })),
  },
  guards: {
    isFresh: ({ event }) => event.type === 'opened' && event.fresh,
    isOpenEnd: ({ context }, { direction }: At) =>
      !context.errors[direction] && !(context.primed && context.ended[direction]),
    isDue: ({ context }, { direction }: At) =>
      context.primed && !!context.wanted[direction] && !context.ended[direction],
    refreshFailed: ({ context }) => !!context.errors.refresh,
  },
})

/** The three load states, derived from a snapshot of the remote mediator. */
export function loadStates({ value, context }: { value: unknown; context: MediatorContext }): Record<Load, LoadState> {
  const isRefreshing = value === 'opening' || value === 'refreshing'
  const stateOf = (load: Load, isLoading: boolean, endReached: boolean): LoadState => {
    if (isLoading) return { status: 'loading' }
    return context.errors[load]
      ? { status: 'error', error: context.errors[load] }
      : { status: 'not-loading', endReached }
  }
  const ofEnd = (direction: Direction): LoadState =>
    stateOf(
      direction,
      value === `${direction}ing` || (value !== 'idle' && !!context.wanted[direction]),
      context.ended[direction],
    )
  return { refresh: stateOf('refresh', isRefreshing, false), append: ofEnd('append'), prepend: ofEnd('prepend') }
}
