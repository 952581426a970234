// `npm start`: the demo app and its API, on one loopback origin.
import { mkdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { startDemo } from './start-demo.js'

// The browser keeps its data by origin, so the port stays the same from one start to the next.
const port = Number(process.env.PORT ?? 4280)
const directory = process.env.DEMO_DIR ?? fileURLToPath(new URL('../../.cache/demo/', import.meta.url))

if (!Number.isInteger(port) || port < 0 || port > 65_535) {
  console.error('PORT must be a whole number from 0 to 65535.')
  process.exit(1)
}

mkdirSync(directory, { recursive: true })
console.log('Building the demo…')
try {
  const { origin } = await startDemo({ directory, port })
  console.log(`The holdfast demo is at ${origin}/`)
} catch (error) {
  if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error
  console.error(`Port ${port} is in use. Set PORT to another one.`)
  process.exitCode = 1
}
