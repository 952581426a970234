import { getRequestListener } from '@hono/node-server'
import { serveStatic } from '@hono/node-server/serve-static'
import { Hono } from 'hono'
import { type ApiOptions, type RunningApi, startApi } from './api/index.js'
import { seed } from './api/seed.js'

/** Serves the app that was built into `root`, and the API on the same origin. `database` must be a file. */
export async function serveApp(root: string, options: Omit<ApiOptions, 'fallback'>): Promise<RunningApi> {
  await seed(options.database)
  const files = getRequestListener(new Hono().use(serveStatic({ root })).fetch, { overrideGlobalObjects: false })
  return startApi({ ...options, fallback: (request, response) => void files(request, response) })
}
