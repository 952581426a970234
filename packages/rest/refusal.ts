import { HoldfastError } from 'holdfast'

/**
 * The error for a request that cannot be made, or a response that cannot be read. The client adds the collection's name
 * and chooses the final code. It treats any other kind of error as a bug in the app's functions, and passes it to
 * `onError`.
 */
export function refusal(message: string): HoldfastError {
  return new HoldfastError('invalid-data', message)
}
