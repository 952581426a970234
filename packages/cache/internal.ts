export { digest } from './digest.js'
export { FLIGHT_TIMEOUT_MS, Flights } from './flights.js'
export type { Slot } from './storage-tier.js'
export { type Claim, type Codec, Tiers } from './tiers.js'
