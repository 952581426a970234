import { HoldfastError, type Scheduler, timerScheduler } from 'holdfast'
import { SyncCourier } from './courier.js'
import { Depot } from './depot.js'

/** What `backgroundSync` takes. */
export interface BackgroundSyncOptions {
  /** Keeps this app's requests apart from those of another store on the same origin. */
  name?: string
}

/**
 * The timer scheduler, which also leaves ready writes with the service worker while the server is out of reach.
 * The worker calls `sendInBackground`. Where the browser has no Background Sync, this is the timer scheduler.
 */
export function backgroundSync({ name = '' }: BackgroundSyncOptions = {}): Scheduler {
  if (typeof name !== 'string') throw new HoldfastError('invalid-config', 'backgroundSync: `name` must be a string.')
  const timers = timerScheduler()
  return {
    start(wake, context) {
      const alarm = timers.start(wake, context)
      if (context.job !== 'send' || !hasBackgroundSync()) return alarm
      // Also with no worker registered just now: an earlier page may have left parcels that must be taken back.
      return { ...alarm, courier: new SyncCourier(new Depot(name, context.account)) }
    },
  }
}

function hasBackgroundSync(): boolean {
  return 'SyncManager' in globalThis && 'serviceWorker' in navigator
}
