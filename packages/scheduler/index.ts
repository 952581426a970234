export { timerScheduler } from 'holdfast'
export { manualScheduler } from './manual.js'
