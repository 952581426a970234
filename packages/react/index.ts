export type { Live, LivePager } from '../binding/index.js'
export { type Bindings, createBindings } from './bindings.js'
