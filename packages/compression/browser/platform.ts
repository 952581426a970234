import { HoldfastError } from 'holdfast'
import type { CompressionBackend } from '../backend.js'

/** Chromium's CompressionStream has no Brotli, and a backend that works in some browsers would fail only for users. */
export function brotliCompressor(_quality: number): CompressionBackend['compress'] {
  throw new HoldfastError(
    'invalid-config',
    'brotli() works only in Node. In a browser, leave `backend` out to use gzip, or pass an encoder of your own.',
  )
}
