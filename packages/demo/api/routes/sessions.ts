import { Schema } from 'holdfast/schema'
import { Hono } from 'hono'
import { AccountName } from '../../model.js'
import { unauthorized } from '../authenticate.js'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { readBody } from '../input.js'
import { refreshSession, startSession } from '../tables/sessions.js'

const SignIn = Schema.Struct({ account: AccountName })
const Refresh = Schema.Struct({ refreshToken: Schema.String })

/** These take no idempotency key: a stored response would hold the tokens. */
export function sessionRoutes({ store }: Services): Hono<Env> {
  const app = new Hono<Env>()

  app.post('/', async (c) => {
    const { account } = await readBody(c, SignIn)
    return c.json(await store.transaction((tx) => startSession(tx, account)), 201)
  })

  app.post('/refresh', async (c) => {
    const { refreshToken } = await readBody(c, Refresh)
    const session = await store.transaction((tx) => refreshSession(tx, refreshToken))
    return session ? c.json(session) : unauthorized('Sign in again.')
  })

  return app
}
