import { assertEvent, assign, setup } from 'xstate'

/** The two ends at which a list grows. */
export type Direction = 'append' | 'prepend'
type Load = Direction | 'refresh'

/** The state of one kind of load: refresh, append or prepend. */
export type LoadState<Failure = unknown> =
  { status: 'loading' } | { status: 'not-loading'; endReached: boolean } | { status: 'error'; error: Failure }

export interface MediatorContext {
  /**
   * Whether more pages can be added to the stored list. It is false until the list is found to be fresh or is
   * refreshed, and again after a cursor has expired.
   */
  primed: boolean
  /** For each direction, whether the server has no more pages. */
  ended: Record<Direction, boolean>
  /** The directions in which a load was requested and has not started yet. */
  wanted: Partial<Record<Direction, boolean>>
  errors: Partial<Record<Load, unknown>>
}

export type MediatorEvent =
  | { type: Load | 'retry' | 'loaded' | 'expired' }
  | { type: 'opened'; fresh: boolean }
  | { type: 'endsChanged'; ended: MediatorContext['ended'] }
  | { type: 'failed'; error: unknown }

type DirectionParams = { direction: Direction }

/** The guards and actions of the remote mediator. The code that runs the machine provides `load` and `cancel`. */
export const mediatorRules = setup({
  types: { context: {} as MediatorContext, events: {} as MediatorEvent },
  actions: {
    /** Fetches one page and stores it. Then sends `loaded`, `failed` or `expired` to the machine. */
    load: (_, _params: { load: Load }) => {},
    /** Aborts the running load. That load must then neither store its page nor send an event. */
    cancel: () => {},

    want: assign(({ context }, { direction }: DirectionParams) => ({
      wanted: { ...context.wanted, [direction]: true },
    })),
    begin: assign(({ context }, { load }: { load: Load }) => ({
      wanted: { ...context.wanted, [load]: undefined },
      errors: { ...context.errors, [load]: undefined },
    })),
    keepError: assign(({ context, event }, { load }: { load: Load }) => {
      assertEvent(event, 'failed')
      return { errors: { ...context.errors, [load]: event.error } }
    }),
    /** Requests again each append or prepend that failed, and clears its error. */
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
    /** Drops the requested loads in the directions that have no more pages. */
    forgetEnded: assign(({ context: { wanted, ended } }) => ({
      wanted: { append: wanted.append && !ended.append, prepend: wanted.prepend && !ended.prepend },
    })),
  },
  guards: {
    isFresh: ({ event }) => event.type === 'opened' && event.fresh,
    /** A load can be requested in this direction: its last load did not fail, and there may be more pages. */
    isOpenEnd: ({ context }, { direction }: DirectionParams) =>
      !context.errors[direction] && !(context.primed && context.ended[direction]),
    isDue: ({ context }, { direction }: DirectionParams) =>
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
  const stateOfEnd = (direction: Direction): LoadState =>
    stateOf(
      direction,
      value === `${direction}ing` || (value !== 'idle' && !!context.wanted[direction]),
      context.ended[direction],
    )
  return {
    refresh: stateOf('refresh', isRefreshing, false),
    append: stateOfEnd('append'),
    prepend: stateOfEnd('prepend'),
  }
}
