import { type ParseArgsConfig, parseArgs } from 'node:util'
import { CommandError } from './command-error.js'

/** Node's `parseArgs`, with a mistake reported as an error that points to the command's help. */
export function parseArguments<Config extends ParseArgsConfig>(
  command: string,
  config: Config,
): ReturnType<typeof parseArgs<Config>> {
  try {
    return parseArgs(config)
  } catch (cause) {
    const message = `${(cause as Error).message}\nRun "npx holdfast ${command} --help" for the options.`
    throw new CommandError('invalid-arguments', message, { cause })
  }
}
