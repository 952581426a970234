import type { Courier, Scheduler } from '../ports/scheduler.js'

/** Reaches the account's courier, if the scheduler has one, from a tab that need not be the leader. */
export async function withCourier(
  scheduler: Scheduler | undefined,
  account: string,
  use: (courier: Courier) => Promise<unknown>,
): Promise<void> {
  const alarm = scheduler?.start(() => {}, { account, job: 'send' })
  try {
    if (alarm?.courier) await use(alarm.courier)
  } finally {
    alarm?.stop()
  }
}
