import type { HttpBindings } from '@hono/node-server'
import type { Store } from 'holdfast/server'
import type { Doorbell } from './doorbell.js'
import type { Switchboard } from './switchboard.js'

/** What every request carries. `account` is set behind `authenticate`. */
export interface Env {
  Bindings: HttpBindings
  Variables: { account: string }
}

/** What the routes share. */
export interface Services {
  store: Store
  doorbell: Doorbell
  switchboard: Switchboard
}
