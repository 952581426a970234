// The only module that loads the official SQLite build. In the published package this folder holds that build's files:
// see .ci/inline-sqlite-wasm.js.
export { default } from '@sqlite.org/sqlite-wasm'
