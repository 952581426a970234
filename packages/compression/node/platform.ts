import { promisify } from 'node:util'
import { brotliCompress, constants } from 'node:zlib'
import type { CompressionBackend } from '../backend.js'

/** Node's own encoder, which runs off the main thread. */
export function brotliCompressor(quality: number): CompressionBackend['compress'] {
  return (body) => promisify(brotliCompress)(body, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } })
}
