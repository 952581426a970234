// Runs the contract suites on every part that has code of its own for Node. Prints how each check ended.
import { persistentBackend } from 'holdfast/cache'
import { encryptedSqlite } from 'holdfast/encryption'
import { sqlite } from 'holdfast/sqlite'
import { cacheBackendContract, storeContract } from 'holdfast/testing'

const newPlace = () => ({ name: crypto.randomUUID(), directory: 'data' })
const suites = {
  sqlite: [storeContract(), () => sqlite(newPlace())],
  memory: [storeContract(), () => sqlite({ name: 'tasks', memory: true })],
  encrypted: [storeContract(), () => encryptedSqlite({ ...newPlace(), secret: () => new Uint8Array(32) })],
  cache: [cacheBackendContract(), (maxBytes) => persistentBackend({ ...newPlace(), maxBytes })],
}

// Holdfast's own timers let a process end, and some checks wait for nothing else.
const keepAlive = setInterval(() => {}, 1000)
const results = []
for (const [suite, [checks, create]] of Object.entries(suites)) {
  for (const { name, run } of checks) {
    results.push({ suite, name, error: await run(create).then(() => undefined, String) })
  }
}
clearInterval(keepAlive)
console.log(JSON.stringify(results))
