/**
 * Removes something that can be fetched again, such as a cache. It may resolve to false if there was nothing to remove.
 */
export type SpaceFreer = () => Promise<unknown>

/** Runs `write`. If the device has no room for it, this runs every `SpaceFreer`, and then `write` once more. */
export async function withRoom<T>(freers: SpaceFreer[], write: () => Promise<T>): Promise<T> {
  try {
    return await write()
  } catch (error) {
    if (Object(error).code !== 'storage-full') throw error
    const results = await Promise.allSettled(freers.map(async (free) => free()))
    if (results.every((result) => Object(result).value === false)) throw error
    return write()
  }
}
