import { Schema } from 'holdfast/schema'
import { Hono } from 'hono'
import { AccountName } from '../../model.js'
import { signInRefused, unauthorized } from '../authenticate.js'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { readBody } from '../input.js'
import { refreshSession, startSession } from '../tables/sessions.js'

const SignIn = Schema.Struct({ account: AccountName })
const Refresh = Schema.Struct({ refreshToken: Schema.String })

/** These take no idempotency key: a stored response would hold the tokens. */
export function sessionRoutes({ store, switchboard }: Services): Hono<Env> {
  const app = new Hono<Env>()

  app.post('/', async (c) => {
    const { account } = await readBody(c, SignIn)
    if (switchboard.get(account).refuseSignIn) return signInRefused()
    return c.json(await store.transaction((tx) => startSession(tx, account)), 201)
  })

  app.post('/refresh', async (c) => {
    const { refreshToken } = await readBody(c, Refresh)
    const session = await store.transaction((tx) => refreshSession(tx, refreshToken))
    if (!session) return unauthorized('Sign in again.')
    return switchboard.get(session.account).refuseSignIn ? signInRefused() : c.json(session)
  })

  return app
}
