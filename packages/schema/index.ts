import * as Schema from '@effect/schema/Schema'

export { codec } from './codec.js'
export { Schema }
