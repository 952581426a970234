import { type ParseArgsConfig, parseArgs } from 'node:util'
import { UsageError } from './command-error.js'

/** Node's `parseArgs`, with an unknown or malformed option reported as a `UsageError`. */
export function parseArguments<Config extends ParseArgsConfig>(config: Config): ReturnType<typeof parseArgs<Config>> {
  try {
    return parseArgs(config)
  } catch (cause) {
    throw new UsageError((cause as Error).message, { cause })
  }
}

/** Parses lines of the form "Name: value", as `--header` gives them. */
export function parseHeaders(lines: string[]): Headers {
  const headers = new Headers()
  for (const line of lines) {
    try {
      const [, name = '', value = ''] = /^([^:]+):(.*)$/s.exec(line) ?? []
      headers.append(name.trim(), value)
    } catch {
      // The error of `Headers` is not passed on, because it quotes the value, which is probably a secret.
      throw new UsageError('A header must have the form "Name: value", on one line and in Latin letters.')
    }
  }
  return headers
}
