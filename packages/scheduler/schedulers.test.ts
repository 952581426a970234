import { backgroundSync, manualScheduler, timerScheduler } from 'holdfast/scheduler'
import { schedulerContract } from 'holdfast/testing'
import { beforeEach, describe, expect, it, vi } from 'vitest'

const advance = (ms: number) => vi.advanceTimersByTime(ms)
const context = { account: 'ada', job: 'send' } as const

beforeEach(() => {
  vi.useFakeTimers()
  return () => vi.useRealTimers()
})

describe.each(Object.entries({ timerScheduler, backgroundSync }))('%s', (_, create) => {
  for (const check of schedulerContract()) it(check.name, () => check.run(() => ({ scheduler: create(), advance })))
})

describe('manualScheduler', () => {
  it('departs from the contract only by staying silent', async () => {
    const results = await Promise.allSettled(
      schedulerContract().map((check) => check.run(() => ({ scheduler: manualScheduler(), advance }))),
    )
    const complaints = results.flatMap((result) => (result.status === 'rejected' ? [result.reason.message] : []))
    expect(complaints).toEqual(Array(5).fill(expect.stringContaining('woke [] where')))
  })

  it('sets no timer', () => {
    manualScheduler().start(vi.fn(), context).set(0)
    expect(vi.getTimerCount()).toBe(0)
  })
})

it('has no courier where there is no Background Sync', () => {
  expect(backgroundSync().start(vi.fn(), context).courier).toBeUndefined()
})

it('refuses a name that is not a string', () => {
  expect(() => backgroundSync({ name: 7 as any })).toThrow('`name` must be a string')
})
