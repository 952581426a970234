export { timerScheduler } from 'holdfast'
export { type BackgroundSyncOptions, backgroundSync } from './background-sync.js'
export { manualScheduler } from './manual.js'
export { type BackgroundSendOptions, sendInBackground } from './send-in-background.js'
