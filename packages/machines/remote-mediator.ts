import { type Direction, mediatorRules } from './remote-mediator-rules.js'

const wanting = (direction: Direction) =>
  ({ guard: { type: 'isOpenEnd', params: { direction } }, actions: { type: 'want', params: { direction } } }) as const

const whenDue = (direction: Direction) => ({ type: 'isDue', params: { direction } }) as const

const loading = (load: Direction | 'refresh') =>
  ({
    entry: [
      { type: 'begin', params: { load } },
      { type: 'load', params: { load } },
    ],
    exit: 'cancel',
  }) as const

const failing = (load: Direction | 'refresh') =>
  ({ target: 'idle', actions: { type: 'keepError', params: { load } } }) as const

/** A list whose cursor has expired can only start again. */
const expired = { target: 'refreshing', actions: 'unprime' } as const

/**
 * Decides when a paged list goes to the network, after Android's Paging 3. One load runs at a time. The rows never
 * pass through it: a load stores its page, and the screen reads the database.
 */
export const remoteMediatorMachine = mediatorRules.createMachine({
  id: 'remoteMediator',
  context: { primed: false, ended: { append: false, prepend: false }, wanted: {}, errors: {} },
  initial: 'opening',
  on: {
    append: wanting('append'),
    prepend: wanting('prepend'),
    retry: [{ guard: 'refreshFailed', target: '.refreshing', actions: 'wantFailed' }, { actions: 'wantFailed' }],
    refresh: '.refreshing',
    endsChanged: { actions: 'noteEnds' },
  },
  states: {
    opening: {
      on: {
        opened: [{ guard: 'isFresh', target: 'idle', actions: ['prime', 'forgetEnded'] }, { target: 'refreshing' }],
      },
    },
    idle: {
      always: [
        { guard: whenDue('append'), target: 'appending' },
        { guard: whenDue('prepend'), target: 'prepending' },
      ],
    },
    refreshing: {
      ...loading('refresh'),
      on: { loaded: { target: 'idle', actions: ['prime', 'forgetEnded'] }, failed: failing('refresh'), refresh: {} },
    },
    appending: {
      ...loading('append'),
      on: { loaded: 'idle', failed: failing('append'), expired, append: {} },
    },
    prepending: {
      ...loading('prepend'),
      on: { loaded: 'idle', failed: failing('prepend'), expired, prepend: {} },
    },
  },
})
