import { type Alarm, HoldfastError, type Scheduler } from 'holdfast'

/** A scheduler under test, and the way to let its time pass: fake timers, for one that uses `setTimeout`. */
export interface SchedulerSubject {
  scheduler: Scheduler
  advance(ms: number): unknown
}

/** One promise of the `Scheduler` port. It needs no particular test runner. */
export interface SchedulerCheck {
  name: string
  /** Rejects if the scheduler breaks the promise. */
  run(create: () => SchedulerSubject | Promise<SchedulerSubject>): Promise<void>
}

interface Bench {
  start(job?: 'send' | 'pull', onDue?: () => void): Alarm
  /** Lets `ms` pass, then requires that exactly these jobs fell due since the last call. Hints may come at any time. */
  after(ms: number, expected: string[]): Promise<void>
}

const SECOND = 1000
// setTimeout fires at once beyond this.
const LONGEST_TIMER_MS = 2 ** 31 - 1

const checks: Record<string, (bench: Bench) => Promise<void>> = {
  async 'wakes once when the delay has passed, and not before'({ start, after }) {
    start().set(10 * SECOND)
    await after(9 * SECOND, [])
    await after(SECOND, ['send'])
    await after(60 * SECOND, [])
  },
  async 'wakes for a delay of zero, but not from inside set'({ start, after }) {
    let setting = true
    let reentered = false
    start('send', () => {
      reentered = setting
    }).set(0)
    setting = false
    await after(SECOND, ['send'])
    if (reentered) throw broken('called wake from inside set')
  },
  async 'replaces a delay with a longer or a shorter one'({ start, after }) {
    const alarm = start()
    alarm.set(SECOND)
    alarm.set(10 * SECOND)
    await after(5 * SECOND, [])
    alarm.set(SECOND)
    await after(SECOND, ['send'])
    await after(60 * SECOND, [])
  },
  async 'cancels a delay when set to undefined'({ start, after }) {
    const alarm = start()
    alarm.set(SECOND)
    alarm.set(undefined)
    await after(60 * SECOND, [])
  },
  async 'can be set again from inside wake'({ start, after }) {
    const alarm = start('send', () => alarm.set(10 * SECOND))
    alarm.set(SECOND)
    await after(SECOND, ['send'])
    await after(10 * SECOND, ['send'])
  },
  async 'never wakes after stop, even if set again'({ start, after }) {
    const alarm = start()
    alarm.set(0)
    alarm.stop()
    alarm.set(SECOND)
    await after(60 * SECOND, [])
  },
  async 'keeps its alarms apart'({ start, after }) {
    const [send, pull] = [start('send'), start('pull')]
    pull.set(2 * SECOND)
    send.set(SECOND)
    await after(SECOND, ['send'])
    send.stop()
    await after(SECOND, ['pull'])
  },
  async 'does not wake at once for a delay too long for a timer'({ start, after }) {
    start().set(LONGEST_TIMER_MS + SECOND)
    await after(SECOND, [])
  },
}

/** The checks for a scheduler that wakes by itself. Make each a test: `test(check.name, () => check.run(create))`. */
export function schedulerContract(): SchedulerCheck[] {
  return Object.entries(checks).map(([name, check]) => ({ name, run: async (create) => run(check, await create()) }))
}

async function run(check: (bench: Bench) => Promise<void>, subject: SchedulerSubject): Promise<void> {
  const alarms: Alarm[] = []
  const due: string[] = []
  const bench: Bench = {
    start(job = 'send', onDue) {
      const alarm = subject.scheduler.start(
        (reason) => {
          if (reason !== 'due') return
          due.push(job)
          onDue?.()
        },
        { account: 'contract', job },
      )
      alarms.push(alarm)
      return alarm
    },
    async after(ms, expected) {
      await subject.advance(ms)
      const actual = due.splice(0)
      if (String(actual) !== String(expected)) throw broken(`woke [${actual}] where [${expected}] is due`)
    },
  }
  try {
    await check(bench)
  } finally {
    for (const alarm of alarms) alarm.stop()
  }
}

function broken(what: string): HoldfastError {
  return new HoldfastError('invalid-config', `The scheduler ${what}. See Alarm for the rule.`)
}
