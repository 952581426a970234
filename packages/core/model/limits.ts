/** Size limits. Anything over a limit is refused with `limit-exceeded`. */
export interface Limits {
  /** The decoded size of one response. Default 32 MiB. */
  responseBytes: number
  /** The length of any one array in a response. Default 100,000. */
  responseItems: number
  /** How deeply JSON may nest, in a response or a write. Default 64. */
  depth: number
  /** The size of one write's data as JSON. Default 1 MiB. */
  writeBytes: number
}

export const DEFAULT_LIMITS: Limits = {
  responseBytes: 32 * 2 ** 20,
  responseItems: 100_000,
  depth: 64,
  writeBytes: 2 ** 20,
}
