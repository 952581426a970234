import { expect, it } from 'vitest'
import { virtualClock } from '../virtual-clock.js'
import { schedulerContract } from './scheduler-contract.js'

for (const check of schedulerContract()) it(`the virtual clock ${check.name}`, () => check.run(virtualClock))

const flaws = {
  'never wakes': (alarm) => ({ ...alarm, set() {} }),
  'wakes early': (alarm) => ({ ...alarm, set: (ms) => alarm.set(ms && ms / 2) }),
  'cannot be cancelled': (alarm) => ({ ...alarm, set: (ms) => ms !== undefined && alarm.set(ms) }),
  'does not stop': (alarm) => ({ ...alarm, stop: () => alarm.set(undefined) }),
  overflows: (alarm) => ({ ...alarm, set: (ms) => alarm.set(ms && ms | 0) }),
  'wakes from inside set': (alarm, wake) => ({ ...alarm, set: (ms) => (ms === 0 ? wake('due') : alarm.set(ms)) }),
}

it.each(Object.entries(flaws))('fails a scheduler that %s', async (_, spoil) => {
  const create = () => {
    const { scheduler, advance } = virtualClock()
    return { advance, scheduler: { start: (wake, context) => spoil(scheduler.start(wake, context), wake) } }
  }
  await expect(Promise.all(schedulerContract().map((check) => check.run(create)))).rejects.toThrow('The scheduler')
})
