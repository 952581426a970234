import type { Start } from './minisearch.js'

// A page loads only the peer that it measures.
export const dexie = () => import('./dexie.js')
export const holdfast = () => import('./holdfast.js')
export const miniSearch = (start: Start) => async () => (await import('./minisearch.js')).starting(start)
export const tanstackIndexedDb = () => import('./tanstack-indexeddb.js')
export const tanstackSqlite = () => import('./tanstack-sqlite.js')
