import { HoldfastError } from 'holdfast'
import { brotliCompressor } from '#compression-platform'
import type { CompressionBackend } from './backend.js'

/** Brotli, in Node only. `quality` is 0 to 11. Default 5: the highest levels are for files that are compressed once. */
export function brotli({ quality = 5 }: { quality?: number } = {}): CompressionBackend {
  if (!Number.isInteger(quality) || quality < 0 || quality > 11) {
    throw new HoldfastError('invalid-config', `Brotli's quality is ${quality}. Give it a whole number from 0 to 11.`)
  }
  return { encoding: 'br', compress: brotliCompressor(quality) }
}
