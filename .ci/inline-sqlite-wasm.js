// Copies the browser build of @sqlite.org/sqlite-wasm into `dist`. As an ordinary dependency it has two faults. It
// declares Node 22, so npm warns on Node 20, although only a browser runs it. And it includes the deprecated Worker1
// API, whose worker Next.js cannot bundle. Holdfast does not use that API, so the copy leaves it out.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'

const SOURCE = 'node_modules/@sqlite.org/sqlite-wasm'
const TARGET = 'dist/sqlite/browser/sqlite-wasm'

const { name, version, author, license } = JSON.parse(readFileSync(`${SOURCE}/package.json`, 'utf8'))
const [engine, worker1] = readFileSync(`${SOURCE}/dist/index.mjs`, 'utf8').split(
  '//#region src/bin/sqlite3-worker1-promiser.mjs',
)
if (!worker1 || !engine.includes('var sqlite3_bundler_friendly_default =') || license !== 'Apache-2.0') {
  throw new Error(`The layout or the licence of ${name} has changed in ${version}. Update .ci/inline-sqlite-wasm.js.`)
}

const notice = `This folder holds files of ${name} ${version}, by ${author},
under the Apache License 2.0. Holdfast has renamed index.mjs to index.js and removed the Worker1 promiser from it.
The terms of SQLite and of Emscripten are at the top of that file.`

writeFileSync(`${TARGET}/index.js`, `/*! ${notice} */\n${engine}export default sqlite3_bundler_friendly_default;\n`)
for (const file of ['sqlite3.wasm', 'sqlite3-opfs-async-proxy.js']) {
  copyFileSync(`${SOURCE}/dist/${file}`, `${TARGET}/${file}`)
}
// The package comes without the text of its licence. TypeScript has the same licence, and includes the text.
writeFileSync(`${TARGET}/LICENSE`, `${notice}\n\n${readFileSync('node_modules/typescript/LICENSE.txt', 'utf8')}`)
