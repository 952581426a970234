export { mountStatechart, type Statechart } from './chart/statechart.js'
export { type Devtools, mountDevtools } from './panel/devtools.js'
export type { DevtoolsOptions } from './panel/options.js'
