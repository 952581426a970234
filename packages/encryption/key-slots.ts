/*
 * The data key is stored twice, in two small files called slots, each time wrapped by the app's secret. A slot is one
 * line of JSON and a checksum of that line. The checksum tells a damaged or half-written slot from a wrong secret.
 *
 * The first slot that is intact is the one in force. A change writes the other slot first, so at every moment one of
 * the two is whole, and either the old secret or the new one opens the database.
 */
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import { type FileStore, HoldfastError } from 'holdfast'
import { digest } from '../sqlite/digest.js'
import { lockedError } from '../sqlite/errors.js'
import { DataKey } from './data-key.js'
import { PASSPHRASE_ITERATIONS, type Secret, wrappingKeyOf } from './secret.js'

/** The folder, inside an encrypted database's, that holds the slots. */
export const KEYS_FOLDER = 'keys'
const SLOTS = ['first', 'second']
const VERSION = 1

/** The bytes are in hexadecimal. */
interface WrappedKey {
  version: number
  iterations: number
  salt: string
  iv: string
  key: string
}

/** The slots of one database. Use it only while the account's folder is locked. */
export class KeySlots {
  readonly #store: FileStore
  /** The JSON in each slot, or `undefined` if the slot is missing or damaged. */
  readonly #lines: (string | undefined)[]

  private constructor(store: FileStore, lines: (string | undefined)[]) {
    this.#store = store
    this.#lines = lines
  }

  static async read(store: FileStore): Promise<KeySlots> {
    const lines = SLOTS.map(async (slot) => {
      const [line = '', checksum] = (await (await store.read(slot))?.text())?.split('\n') ?? []
      return checksum === digest(line) ? line : undefined
    })
    return new KeySlots(store, await Promise.all(lines))
  }

  get hasKey(): boolean {
    return this.#lines.some(Boolean)
  }

  /** Rejects with the reason 'locked' if the secret is wrong. Call it only if `hasKey`. */
  async unwrap(secret: Secret): Promise<DataKey> {
    const { version, iterations, salt, iv, key }: WrappedKey = JSON.parse(this.#lineInForce)
    if (version > VERSION)
      throw new HoldfastError('storage-newer', 'A newer version of the app has encrypted this data. Update the app.')
    const bytesOf = (hex: string): Uint8Array<ArrayBuffer> => new Uint8Array(hexToBytes(hex))
    const wrappingKey = await wrappingKeyOf(secret, bytesOf(salt), iterations)
    const bytes = await crypto.subtle
      .decrypt({ name: 'AES-GCM', iv: bytesOf(iv) }, wrappingKey, bytesOf(key))
      .catch(() => Promise.reject(lockedError('the secret is wrong')))
    return new DataKey(new Uint8Array(bytes))
  }

  /** Stores `dataKey` under `secret`, in place of what the slots held. */
  async wrap(dataKey: DataKey, secret: Secret): Promise<void> {
    const [salt, iv] = [crypto.getRandomValues(new Uint8Array(16)), crypto.getRandomValues(new Uint8Array(12))]
    const wrappingKey = await wrappingKeyOf(secret, salt, PASSPHRASE_ITERATIONS)
    const key = new Uint8Array(await crypto.subtle.encrypt({ name: 'AES-GCM', iv }, wrappingKey, dataKey.bytes))
    const hex = { salt: bytesToHex(salt), iv: bytesToHex(iv), key: bytesToHex(key) }
    await this.#fill(
      JSON.stringify({ version: VERSION, iterations: PASSPHRASE_ITERATIONS, ...hex } satisfies WrappedKey),
    )
  }

  /** Copies the slot in force over the other one, if damage or an interrupted change has made them differ. */
  repair(): Promise<void> {
    return this.#fill(this.#lineInForce)
  }

  get #lineInForce(): string {
    return this.#lines.find(Boolean) as string
  }

  async #fill(line: string): Promise<void> {
    for (const index of this.#lines[0] ? [1, 0] : [0, 1]) {
      if (this.#lines[index] === line) continue
      const slot = SLOTS[index] as string
      await this.#store.remove(slot)
      this.#lines[index] = undefined
      await this.#store.write(slot, new Blob([`${line}\n${digest(line)}`]))
      this.#lines[index] = line
    }
  }
}
