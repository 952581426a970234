import { type Alarm, HoldfastError, type Scheduler, type WakeReason } from 'holdfast'

type Job = 'send' | 'pull'

/** Time that passes only when the test says so. Give `now` and `scheduler` to `createClient`. */
export interface VirtualClock {
  now(): number
  /** Wakes the client as this clock advances. A delay of zero needs no advance. */
  scheduler: Scheduler
  /** Lets time pass, and fires what falls due in order. It does not wait for the work that this starts. */
  advance(ms: number): void
  /** Moves `now()` either way and fires nothing, as when someone sets the device's date. */
  jump(ms: number): void
  /** Resolves once the clock has advanced by `ms`. */
  sleep(ms: number): Promise<void>
  /** The time until the next alarm of this job, or until anything at all is due. Undefined if nothing waits. */
  dueIn(job?: Job): number | undefined
  /** Tells every client that the device seems to be back online, or the app in front. */
  hint(): void
  /** What the scheduler reports as the platform's opinion. Default false. */
  seemsOffline: boolean
}

interface Timer {
  dueAt: number
  job?: Job
  fire(): void
}

/** Makes a clock that stands at `start`, by default the first moment of 2030. */
export function virtualClock(start: number = Date.UTC(2030, 0, 1)): VirtualClock {
  const timers = new Set<Timer>()
  const listeners = new Set<(reason: WakeReason) => void>()
  // Timers count elapsed time, as a platform's do, so a jump moves only the origin.
  let origin = start
  let elapsed = 0

  function schedule(delayMs: number, fire: () => void, job?: Job): Timer {
    const timer = { dueAt: elapsed + Math.max(delayMs, 0), fire, job }
    timers.add(timer)
    if (delayMs <= 0) queueMicrotask(() => timers.delete(timer) && fire())
    return timer
  }

  function earliest(job?: Job): Timer | undefined {
    return [...timers].filter((timer) => !job || timer.job === job).sort((a, b) => a.dueAt - b.dueAt)[0]
  }

  function startAlarm(wake: (reason: WakeReason) => void, { job }: { job: Job }): Alarm {
    const listener = (reason: WakeReason): void => wake(reason)
    let timer: Timer | undefined
    listeners.add(listener)

    function set(delayMs: number | undefined): void {
      if (timer) timers.delete(timer)
      if (delayMs !== undefined && listeners.has(listener)) timer = schedule(delayMs, () => wake('due'), job)
    }

    function stop(): void {
      listeners.delete(listener)
      set(undefined)
    }

    return { set, stop, seemsOffline: () => clock.seemsOffline }
  }

  const clock: VirtualClock = {
    now: () => origin + elapsed,
    scheduler: { start: startAlarm },
    seemsOffline: false,
    advance(ms) {
      if (!Number.isFinite(ms) || ms < 0) {
        throw new HoldfastError('invalid-config', `Time cannot advance by ${ms} ms. To set the clock back, use jump().`)
      }
      const end = elapsed + ms
      for (let timer = earliest(); timer && timer.dueAt <= end; timer = earliest()) {
        timers.delete(timer)
        elapsed = timer.dueAt
        timer.fire()
      }
      elapsed = end
    },
    jump(ms) {
      origin += ms
    },
    sleep: (ms) => new Promise((resolve) => void schedule(ms, resolve)),
    dueIn(job) {
      const timer = earliest(job)
      return timer && timer.dueAt - elapsed
    },
    hint() {
      for (const listener of listeners) listener('hint')
    },
  }
  return clock
}
