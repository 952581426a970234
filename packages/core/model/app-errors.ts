import { HoldfastError } from './errors.js'

/** Gets what one of the app's own functions or plugins threw. `source` names the function or the plugin. */
export type OnError = (error: unknown, context: { source: string; collection?: string }) => void

const logError: OnError = (error, { source }) => console.error(`holdfast: ${source} threw.`, error)

/** Wraps the app's `onError` so that it never throws or rejects, and so cannot affect a write. */
export function errorReporter(onError: OnError = logError): OnError {
  return (error, context) => {
    const report = async (): Promise<void> => onError(error, context)
    report().catch((failure) => logError(failure, { source: 'onError' }))
  }
}

/**
 * Calls a function of a remote, and reports and rethrows what it throws. A `HoldfastError` is a deliberate refusal and
 * not a bug, so it is not reported.
 */
export function reporting<T>(report: (error: unknown, source: string) => void, source: string, call: () => T): T {
  try {
    return call()
  } catch (error) {
    if (!(error instanceof HoldfastError)) report(error, source)
    throw error
  }
}

/** The error message for an app function that threw. The thrown message is left out, because it may hold a secret. */
export function threwMessage(source: string): string {
  return `${source} threw an error, which was passed to onError.`
}
