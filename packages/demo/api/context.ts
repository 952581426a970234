import type { Store } from 'holdfast/server'
import type { Doorbell } from './doorbell.js'
import type { Switchboard } from './switchboard.js'

/** What the routes share. */
export interface Services {
  store: Store
  doorbell: Doorbell
  switchboard: Switchboard
}
