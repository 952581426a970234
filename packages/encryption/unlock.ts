import { HoldfastError } from 'holdfast'
import { DataKey } from './data-key.js'
import { encryptedFiles } from './encrypted-files.js'
import { KeySlots } from './key-slots.js'
import type { AccountFolder, EncryptedDatabase, PlainDatabase } from './platform-port.js'
import type { Secret } from './secret.js'

interface Unlocked {
  database: EncryptedDatabase
  slots: KeySlots
  dataKey: DataKey
}

/**
 * Finds the account's encrypted database and its key. If there is none, it makes one, from the plain database if there
 * is one. A wrong secret is refused before anything is changed.
 *
 * The key is stored last, so a database without a key is unfinished and can be made again. One with a key is complete,
 * and a plain database beside it is only left over.
 */
export async function unlock(folder: AccountFolder, secret: Secret): Promise<Unlocked> {
  const { plain, encrypted: database } = folder
  const slots = database && (await KeySlots.read(database.keySlots))
  if (database && slots?.hasKey) {
    const dataKey = await slots.unwrap(secret)
    // The user must still be able to read when the disk is full. The repair is tried again at the next opening.
    await slots.repair().catch(() => {})
    await plain?.remove()
    return { database, slots, dataKey }
  }
  if (!plain && (await database?.hasPages()))
    throw new HoldfastError(
      'storage-corrupt',
      "Both copies of the database's key are damaged. Reset it with store.erase(account).",
    )

  await plain?.whenUnused()
  await database?.remove()
  const created = await create(await folder.createEncrypted(), plain, secret)
  await plain?.remove()
  return created
}

/** False exactly if `unlock` would make a new database, with whatever secret it is given. */
export async function hasSecret({ plain, encrypted }: AccountFolder): Promise<boolean> {
  if (!encrypted) return false
  return (await KeySlots.read(encrypted.keySlots)).hasKey || (!plain && encrypted.hasPages())
}

async function create(
  database: EncryptedDatabase,
  plain: PlainDatabase | undefined,
  secret: Secret,
): Promise<Unlocked> {
  const dataKey = new DataKey()
  const slots = await KeySlots.read(database.keySlots)
  try {
    if (plain) await convert(plain, database, dataKey)
    await slots.wrap(dataKey, secret)
  } catch (error) {
    // Once a slot is written the database is complete. Until then, leave the account as it was, so that sqlite() opens
    // it.
    if (!slots.hasKey) await database.remove().then(() => Promise.reject(error))
  }
  return { database, slots, dataKey }
}

async function convert(plain: PlainDatabase, database: EncryptedDatabase, dataKey: DataKey): Promise<void> {
  await database.copyPlain(dataKey)
  const files = encryptedFiles(database.files, dataKey)
  for (const id of await plain.files.list()) {
    const content = await plain.files.read(id)
    if (content) await files.write(id, content)
  }
}
