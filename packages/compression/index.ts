export type { CompressionBackend } from './backend.js'
export { brotli } from './brotli.js'
export { type Compression, type CompressionOptions, compression } from './compression.js'
export type { CompressionStats } from './stats.js'
