import { join } from 'node:path'
import { getRequestListener } from '@hono/node-server'
import { serveStatic } from '@hono/node-server/serve-static'
import { Hono } from 'hono'
import { type RunningApi, startApi } from './api/index.js'
import { seed } from './api/seed.js'
import { buildApp } from './build-app.js'

/** Builds the app into `directory`, keeps the API's database there, and serves both. */
export async function startDemo({ directory, port }: { directory: string; port?: number }): Promise<RunningApi> {
  const root = join(directory, 'app')
  const database = join(directory, 'api.db')
  await Promise.all([buildApp(root), seed(database)])

  const files = getRequestListener(new Hono().use(serveStatic({ root })).fetch, { overrideGlobalObjects: false })
  return startApi({ database, port, fallback: (request, response) => void files(request, response) })
}
