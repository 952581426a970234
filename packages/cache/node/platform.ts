import { join } from 'node:path'
import { HoldfastError } from 'holdfast'
import type { CacheBackend, PersistentBackendOptions } from '../backend.js'
import { directoryBackend } from './directory-backend.js'

/** Node's persistent backend. */
export function openBackend({ name, maxBytes, directory }: PersistentBackendOptions): CacheBackend {
  if (directory === undefined) {
    throw new HoldfastError(
      'invalid-config',
      'In Node a persistent cache needs a folder. Pass `directory` to persistentBackend, or leave `storage` out.',
    )
  }
  return directoryBackend(join(directory, name), maxBytes)
}
