// `npm start`: the demo app and its API, on one loopback origin.
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { buildApp } from './build-app.js'
import { serveApp } from './serve-app.js'

// The browser keeps its data by origin, so the port stays the same from one start to the next.
const port = Number(process.env.PORT ?? 4280)
const directory = process.env.DEMO_DIR ?? fileURLToPath(new URL('../../.cache/demo/', import.meta.url))

if (!Number.isInteger(port) || port < 0 || port > 65_535) {
  console.error('PORT must be a whole number from 0 to 65535.')
  process.exit(1)
}

console.log('Building the demo…')
const root = resolve(directory, 'app')
await buildApp(root)
try {
  const { origin } = await serveApp(root, { database: resolve(directory, 'api.db'), port })
  console.log(`The holdfast demo is at ${origin}/`)
} catch (error) {
  if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error
  console.error(`Port ${port} is in use. Set PORT to another one.`)
  process.exitCode = 1
}
