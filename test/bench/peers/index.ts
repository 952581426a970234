import type { Saves } from './tanstack-query.js'

// A page loads only the peer that it measures.
export const bareFetch = () => import('./bare-fetch.js')
export const bareSql = () => import('./bare-sql.js')
export const bareSqlocal = () => import('./bare-sqlocal.js')
export const dexie = () => import('./dexie.js')
export const holdfast = () => import('./holdfast.js')
export const offlineTransactions = () => import('./offline-transactions.js')
export const rxdb =
  (pushSize = 100) =>
  async () =>
    (await import('./rxdb.js')).pushing(pushSize)
export const tanstackQuery =
  (saves: Saves = 'per event') =>
  async () =>
    (await import('./tanstack-query.js')).saving(saves)
export const workbox = () => import('./workbox.js')
