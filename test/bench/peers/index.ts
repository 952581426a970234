// A page loads only the peer that it measures.
export const bareFetch = () => import('./bare-fetch.js')
export const bareSql = () => import('./bare-sql.js')
export const bareSqlocal = () => import('./bare-sqlocal.js')
export const dexie = () => import('./dexie.js')
export const holdfast = () => import('./holdfast.js')
