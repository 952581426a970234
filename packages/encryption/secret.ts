import { HoldfastError } from 'holdfast'

/** A passphrase, or 32 random bytes. */
export type Secret = string | Uint8Array

const SECRET_BYTES = 32

/** What OWASP recommends for PBKDF2 with SHA-256. Each key slot records its own number, so this may be raised. */
export const PASSPHRASE_ITERATIONS = 600_000

/** Throws 'invalid-config' unless `value` can be a secret. The message never shows it. */
export function checkSecret(value: unknown): Secret {
  if (typeof value === 'string' && value !== '') return value
  // `instanceof` would refuse an array that was made in another frame.
  if (ArrayBuffer.isView(value) && value.byteLength === SECRET_BYTES)
    return new Uint8Array(value.buffer, value.byteOffset, SECRET_BYTES).slice()
  const message = `encryptedSqlite: a secret must be a passphrase that is not empty, or a Uint8Array of ${SECRET_BYTES} bytes.`
  throw new HoldfastError('invalid-config', message)
}

/**
 * Derives the key that wraps the data key. Only a passphrase can be guessed, so only that takes `iterations` rounds.
 */
export async function wrappingKeyOf(secret: Secret, salt: BufferSource, iterations: number): Promise<CryptoKey> {
  const isPassphrase = typeof secret === 'string'
  // Keyboards differ in whether they send "é" as one character or as two.
  const bytes = isPassphrase ? new TextEncoder().encode(secret.normalize('NFC')) : new Uint8Array(secret)
  const name = isPassphrase ? 'PBKDF2' : 'HKDF'
  const material = await crypto.subtle.importKey('raw', bytes, name, false, ['deriveKey'])
  const derivation = { name, hash: 'SHA-256', salt, iterations, info: new Uint8Array() }
  return crypto.subtle.deriveKey(derivation, material, { name: 'AES-GCM', length: 256 }, false, ['encrypt', 'decrypt'])
}
