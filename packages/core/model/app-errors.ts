import { HoldfastError } from './errors.js'

/** Gets what one of the app's own functions or plugins threw. `source` names the function or the plugin. */
export type OnError = (error: unknown, context: { source: string; collection?: string }) => void

const logError: OnError = (error, { source }) => console.error(`holdfast: ${source} threw.`, error)

/** The app's `onError`, made safe to call from anywhere: whatever it does, it cannot change a write's fate. */
export function errorReporter(onError: OnError = logError): OnError {
  return (error, context) => {
    const report = async (): Promise<void> => onError(error, context)
    report().catch((failure) => logError(failure, { source: 'onError' }))
  }
}

/** Calls a function of a remote, and reports what it throws. A `HoldfastError` is a refusal on purpose, not a bug. */
export function reporting<T>(report: (error: unknown, source: string) => void, source: string, call: () => T): T {
  try {
    return call()
  } catch (error) {
    if (!(error instanceof HoldfastError)) report(error, source)
    throw error
  }
}

/** What an operation's error says of it. The thrown message is left out, because it may hold a secret. */
export function threwMessage(source: string): string {
  return `${source} threw an error, which onError has been given.`
}
