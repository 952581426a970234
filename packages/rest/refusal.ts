import { HoldfastError } from 'holdfast'

/**
 * For a request that cannot be made, or a response that cannot be read. The client adds the collection's name and
 * chooses the final code. Any other kind of error it takes for a bug in the app's functions, and gives to `onError`.
 */
export function refusal(message: string): HoldfastError {
  return new HoldfastError('invalid-data', message)
}
