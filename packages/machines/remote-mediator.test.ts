import { expect, test } from 'vitest'
import { createActor, type EventFrom } from 'xstate'
import { loadStates, remoteMediatorMachine } from './index.js'

type Event = EventFrom<typeof remoteMediatorMachine>
type Plain = 'refresh' | 'append' | 'prepend' | 'retry' | 'loaded' | 'expired'

/** A mediator that has opened a stored list. `send` returns the loads that the events started or cut short. */
function mediator({ fresh }: { fresh: boolean }) {
  const log: string[] = []
  let running: string | undefined
  const machine = remoteMediatorMachine.provide({
    actions: {
      load(_, { load }) {
        running = load
        log.push(load)
      },
      cancel: () => running && log.push(`cancel ${running}`),
    },
  })
  const actor = createActor(machine).start()
  function send(...events: (Event | Plain)[]): string[] {
    for (const given of events) {
      const event = typeof given === 'string' ? { type: given } : given
      if (['loaded', 'failed', 'expired'].includes(event.type)) running = undefined
      actor.send(event)
    }
    return log.splice(0)
  }
  return { send, atOpening: send({ type: 'opened', fresh }), states: () => loadStates(actor.getSnapshot()) }
}

const failed = { type: 'failed', error: 'offline' } as const
const ended = (append: boolean): Event => ({ type: 'endsChanged', ended: { append, prepend: false } })

test('refreshes an old list at once, and leaves a fresh one alone', () => {
  expect([mediator({ fresh: false }).atOpening, mediator({ fresh: true }).atOpening]).toEqual([['refresh'], []])
})

test('holds an append back until the first refresh has succeeded', () => {
  const { send, states } = mediator({ fresh: false })
  expect(send('append', failed, 'append')).toEqual([])
  expect(states().refresh).toEqual({ status: 'error', error: 'offline' })
  expect(send('retry', 'loaded')).toEqual(['refresh', 'append'])
})

test('still appends after a later refresh has failed', () => {
  expect(mediator({ fresh: true }).send('refresh', failed, 'append')).toEqual(['refresh', 'append'])
})

test('loads the other end after this one, and a page that was asked for twice only once', () => {
  const { send, states } = mediator({ fresh: true })
  expect(send('append', 'append', 'prepend')).toEqual(['append'])
  expect(states().prepend).toEqual({ status: 'loading' })
  expect(send('loaded', 'loaded')).toEqual(['prepend'])
})

test('cancels an append for a refresh, but not a refresh for another', () => {
  expect(mediator({ fresh: true }).send('append', 'refresh', 'refresh')).toEqual(['append', 'cancel append', 'refresh'])
})

test('stops at an end until a refresh finds more', () => {
  const { send, states } = mediator({ fresh: true })
  expect(send(ended(true), 'append')).toEqual([])
  expect(states().append).toEqual({ status: 'not-loading', endReached: true })
  expect(send('refresh', ended(false), 'loaded', 'append')).toEqual(['refresh', 'append'])
})

test('leaves a failed end alone until retry, while the other end goes on', () => {
  const { send, states } = mediator({ fresh: true })
  expect(send('append', failed, 'append', 'prepend', 'loaded')).toEqual(['append', 'prepend'])
  expect(states().append).toEqual({ status: 'error', error: 'offline' })
  expect(send('retry')).toEqual(['append'])
})

test('starts again when a cursor has expired', () => {
  expect(mediator({ fresh: true }).send('append', 'expired', failed, 'append')).toEqual(['append', 'refresh'])
})
