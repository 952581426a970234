import { expect, it } from 'vitest'
import { virtualClock } from './virtual-clock.js'

function withAlarms() {
  const clock = virtualClock(0)
  const wakes: unknown[] = []
  const start = (job) => clock.scheduler.start((why) => wakes.push([job, why, clock.now()]), { account: 'a', job })
  return { clock, wakes, send: start('send'), pull: start('pull') }
}

it('fires alarms in order, each at its own time', () => {
  const { clock, wakes, send, pull } = withAlarms()
  send.set(30)
  pull.set(10)
  expect([clock.dueIn(), clock.dueIn('send')]).toEqual([10, 30])
  clock.advance(100)
  expect(wakes).toEqual([
    ['pull', 'due', 10],
    ['send', 'due', 30],
  ])
  expect([clock.now(), clock.dueIn()]).toEqual([100, undefined])
})

it('needs no advance for a delay of zero', async () => {
  const { clock, wakes, send } = withAlarms()
  send.set(0)
  await clock.sleep(0)
  expect(wakes).toEqual([['send', 'due', 0]])
})

it.each([1e9, -1e9])('leaves delays as they are when the date jumps by %i', (ms) => {
  const { clock, wakes, send } = withAlarms()
  send.set(10)
  clock.jump(ms)
  expect(wakes).toEqual([])
  clock.advance(10)
  expect(wakes).toEqual([['send', 'due', ms + 10]])
})

it("passes on the platform's hints and opinion", () => {
  const { clock, wakes, send, pull } = withAlarms()
  pull.stop()
  clock.hint()
  clock.seemsOffline = true
  expect([wakes, send.seemsOffline?.()]).toEqual([[['send', 'hint', 0]], true])
})

it.each([-1, Number.NaN])('refuses to advance by %d', (ms) => {
  expect(() => virtualClock().advance(ms)).toThrow('use jump()')
})
