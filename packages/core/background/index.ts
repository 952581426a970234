// When work happens without a call from the app: the default timers, and Background Sync.

export { BackgroundSyncBridge, withCourier } from './background-sync-bridge.js'
export { timerScheduler } from './timer-scheduler.js'
