import * as Schema from '@effect/schema/Schema'

export { codec } from './codec.js'
/** @effect/schema, without the rest of its barrel, which is nearly twice the size. */
export { Schema }
