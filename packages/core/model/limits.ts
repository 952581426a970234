/** Size limits. Anything over a limit is refused with `limit-exceeded`. */
export interface Limits {
  /** The decoded size of one response. Default 32 MiB. */
  responseBytes: number
  /** The length of any one array in a response. Default 100,000. */
  responseItems: number
  /** The number of objects and arrays in one response. Default 1,048,576, or more with a higher `responseBytes`. */
  responseObjects?: number
  /** How deeply JSON may nest, in a response or a write. Default 64. */
  depth: number
  /** The size of one write's data as JSON. Default 1 MiB. */
  writeBytes: number
  /** The size of one file. Default 2 GiB. */
  fileBytes?: number
  /** The total size of the files on this device that the server also has. Default 256 MiB. */
  fileCacheBytes?: number
}

export const DEFAULT_LIMITS: Required<Limits> = {
  responseBytes: 32 * 2 ** 20,
  responseObjects: 2 ** 20,
  responseItems: 100_000,
  depth: 64,
  writeBytes: 2 ** 20,
  fileBytes: 2 * 2 ** 30,
  fileCacheBytes: 256 * 2 ** 20,
}

/** The app's limits, with defaults for the others. */
export function limitsOf(given: Partial<Limits> = {}): Required<Limits> {
  const own = Object.fromEntries(Object.entries(given).filter(([, limit]) => limit !== undefined))
  // Parsed, `{}` takes about twenty times the room of its text, so bytes alone would not bound the memory.
  const responseObjects = Math.max((given.responseBytes ?? 0) / 32, DEFAULT_LIMITS.responseObjects)
  return { ...DEFAULT_LIMITS, responseObjects, ...own }
}

/** The longest delay that `setTimeout` supports. With a longer one, the timer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1
