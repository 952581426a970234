import { problem, type Store } from 'holdfast/server'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { except } from 'hono/combine'
import type { Services } from './context.js'
import { Doorbell } from './doorbell.js'
import type { Env } from './env.js'
import { doorbellRoutes } from './routes/doorbell.js'
import { messageRoutes } from './routes/messages.js'
import { photoRoutes } from './routes/photos.js'
import { sessionRoutes } from './routes/sessions.js'
import { switchRoutes } from './routes/switches.js'
import { tagRoutes } from './routes/tags.js'
import { taskRoutes } from './routes/tasks.js'
import { Switchboard } from './switchboard.js'

export const API_PATH = '/api'

/** An upload of a photo has a larger limit of its own. */
const MAX_BODY_BYTES = 100_000

export function createApp(store: Store): Hono<Env> {
  const services: Services = { store, doorbell: new Doorbell(), switchboard: new Switchboard() }
  const tooLarge = (): Response => problem(413, 'request-too-large', `Send at most ${MAX_BODY_BYTES} bytes.`)

  return new Hono<Env>()
    .basePath(API_PATH)
    .use(except(`${API_PATH}/photos`, bodyLimit({ maxSize: MAX_BODY_BYTES, onError: tooLarge })))
    .use(async (c, next) => {
      await next()
      // One URL answers differently for each account, and the client keeps its own copy.
      c.header('Cache-Control', 'no-store')
    })
    .route('/sessions', sessionRoutes(services))
    .route('/tasks', taskRoutes(services))
    .route('/tags', tagRoutes(services))
    .route('/photos', photoRoutes(services))
    .route('/messages', messageRoutes(services))
    .route('/doorbell', doorbellRoutes(services))
    .route('/switches', switchRoutes(services))
    .notFound(() => problem(404, 'not-found', 'There is nothing at this path.'))
}
