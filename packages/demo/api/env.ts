import type { HttpBindings } from '@hono/node-server'

/** What every request carries. `account` is set behind `authenticate`. */
export interface Env {
  Bindings: HttpBindings
  Variables: { account: string }
}
