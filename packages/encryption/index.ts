export { type EncryptedSqliteStore, encryptedSqlite } from './encrypted-sqlite.js'
export type { Secret } from './secret.js'
