import { problem } from 'holdfast/server'
import type { MiddlewareHandler } from 'hono'
import type { Services } from './context.js'
import type { Env } from './env.js'
import { hangUp } from './switchboard.js'
import { findSession } from './tables/sessions.js'

/** Lets through a request with a live bearer token, and sets `account`. */
export function authenticate({ store, switchboard }: Services): MiddlewareHandler<Env> {
  return async (c, next) => {
    const token = c.req.header('Authorization')?.match(/^Bearer (\S+)$/i)?.[1]
    const session = token === undefined ? undefined : await store.transaction((tx) => findSession(tx, token))
    // Comes first: a device that is offline does not learn that its token has expired.
    if (session && switchboard.get(session.account).offline) return hangUp(c)
    if (!session || session.expired) return unauthorized('Sign in, or refresh the access token.')
    if (switchboard.get(session.account).refuseSignIn) return signInRefused()
    c.set('account', session.account)
    return next()
  }
}

export function unauthorized(detail: string): Response {
  const response = problem(401, 'unauthorized', detail)
  response.headers.set('WWW-Authenticate', 'Bearer')
  return response
}

export function signInRefused(): Response {
  return unauthorized('This account cannot sign in, because "refuse sign-in" is on.')
}
