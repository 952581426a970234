import { type Direction, mediatorRules } from './remote-mediator-rules.js'

const requestLoad = (direction: Direction) =>
  ({ guard: { type: 'isOpenEnd', params: { direction } }, actions: { type: 'want', params: { direction } } }) as const

const whenDue = (direction: Direction) => ({ type: 'isDue', params: { direction } }) as const

const loadingState = (load: Direction | 'refresh') =>
  ({
    entry: [
      { type: 'begin', params: { load } },
      { type: 'load', params: { load } },
    ],
    exit: 'cancel',
  }) as const

const failLoad = (load: Direction | 'refresh') =>
  ({ target: 'idle', actions: { type: 'keepError', params: { load } } }) as const

/** When the server no longer accepts a cursor, the list must be loaded again from its first page. */
const expired = { target: 'refreshing', actions: 'unprime' } as const

/**
 * Decides when a paged list loads a page from the network. It is modelled on RemoteMediator in Android's Paging 3.
 *
 * One load runs at a time. Rows never pass through the machine: a load stores its page in the database, and the UI
 * reads it from there.
 */
export const remoteMediatorMachine = mediatorRules.createMachine({
  id: 'remoteMediator',
  context: { primed: false, ended: { append: false, prepend: false }, wanted: {}, errors: {} },
  initial: 'opening',
  on: {
    append: requestLoad('append'),
    prepend: requestLoad('prepend'),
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
      ...loadingState('refresh'),
      on: { loaded: { target: 'idle', actions: ['prime', 'forgetEnded'] }, failed: failLoad('refresh'), refresh: {} },
    },
    appending: {
      ...loadingState('append'),
      on: { loaded: 'idle', failed: failLoad('append'), expired, append: {} },
    },
    prepending: {
      ...loadingState('prepend'),
      on: { loaded: 'idle', failed: failLoad('prepend'), expired, prepend: {} },
    },
  },
})
